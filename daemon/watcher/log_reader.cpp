#include "watcher/log_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>

namespace sparkwatch {
namespace {

// Large enough that handing a chunk to another thread costs nothing, and small enough to stay in the cache.
constexpr size_t kReadSize = size_t{256} << 10;
constexpr size_t kShortRead = size_t{64} << 10;  // whole blocks of Spark's codecs
constexpr size_t kLargestKeptBuffer = size_t{4} << 20;

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace

bool LogReader::refresh(LogFiles files) {
  files_ = std::move(files);
  if (!stream_) return true;
  const Part current = stream_->part();
  const auto same = std::ranges::find_if(
      files_.parts, [&](const Part& part) { return part.number == current.number && part.compact == current.compact; });
  if (same == files_.parts.end() || earlier_part_has_grown()) return false;
  const Part* next = next_part();
  if (next != nullptr && next->compact) return false;
  if (log_.layout == Layout::databricks && same->path != current.path) {  // `eventlog` was rolled over and compressed
    stream_.emplace(log_.source, *same);
    to_skip_ = position_.offset;
    pending_.resize(0);
    return true;
  }
  return stream_->carry_on_with(*same);
}

// An uploader can send a part again, or for the first time, after the one that follows it.
bool LogReader::earlier_part_has_grown() const {
  return log_.layout == Layout::rolling && std::ranges::any_of(files_.parts, [&](const Part& part) {
           if (part.compact || part.number <= compacted_up_to_ || part.number >= position_.part) return false;
           const auto read = closed_parts_.find(part.number);
           return part.size > (read == closed_parts_.end() ? 0 : read->second);
         });
}

// A cold start begins at the last compact part. Later on, a compact part repeats what was read, so it comes next only
// if the plain part that should is gone.
const Part* LogReader::next_part() const {
  const auto& parts = files_.parts;
  if (stream_) {
    const auto next = std::ranges::upper_bound(parts, position_.part, {}, &Part::number);
    if (next == parts.end()) return nullptr;
    if (!next->compact && follows_directly(*next)) return &*next;
    const auto compact = std::find_if(next, parts.end(), std::mem_fn(&Part::compact));
    return compact == parts.end() ? &*next : &*compact;
  }
  const auto compact = std::find_if(parts.rbegin(), parts.rend(), std::mem_fn(&Part::compact));
  if (compact != parts.rend()) return &*compact;
  return parts.empty() ? nullptr : &parts.front();
}

bool LogReader::follows_directly(const Part& next) const {
  // Spark counts from 1 and EMR from 0.
  return log_.layout != Layout::rolling || next.compact || next.number - 1 <= position_.part;
}

bool LogReader::read(Chunk& chunk, GapPolicy gap_policy) {
  chunk.gap.clear();
  chunk.precedes_damage = false;
  chunk.long_line = {};
  // Reading into the caller's own buffer keeps it in that core's cache, which is worth a short copy.
  if (pending_.size() <= kShortRead) swap_pending(chunk.lines, 0);
  for (;;) {
    if (stream_ && !part_closed_) {
      const std::optional<size_t> whole_lines = fill(chunk.long_line);
      if (!whole_lines) {
        chunk = {.file = stream_->part().path, .start = position_};
        return true;
      }
      if (*whole_lines > 0) {
        hand_over(chunk, *whole_lines);
        return true;
      }
    }
    const Part* next = next_part();
    if (next == nullptr && gap_policy != GapPolicy::finish) return false;
    if (next != nullptr && next->compact && stream_) return false;  // the next refresh asks for a new start
    if (next != nullptr && gap_policy == GapPolicy::wait) {
      const bool ragged = stream_ && (pending_.size() > 0 || stream_->ends_abruptly() || stream_->stored_offset() == 0);
      if (ragged || !follows_directly(*next)) return false;
    }
    if (stream_ && !part_closed_) {
      close_part(chunk);
      return true;
    }
    if (next == nullptr) return false;
    if (!follows_directly(*next)) chunk.gap = fmt::format("The part before {} is missing.", file_name(next->path));
    open(*next);
    if (!chunk.gap.empty()) {
      hand_over(chunk, 0);
      return true;
    }
  }
}

void LogReader::open(const Part& part) {
  if (stream_) {
    // A part can be there twice, packed and unpacked, and is then read once.
    int64_t& size = closed_parts_[position_.part] = stream_->stored_offset();
    auto listed = std::ranges::lower_bound(files_.parts, position_.part, {}, &Part::number);
    for (; listed != files_.parts.end() && listed->number == position_.part; ++listed)
      size = std::max(size, listed->size);
  }
  if (part.compact) compacted_up_to_ = part.number;
  stream_.emplace(log_.source, part);
  position_ = {.part = part.number};
  part_closed_ = false;
  to_skip_ = 0;
}

// Reads until the pending bytes hold a line feed, and returns their length up to the last one; 0 if none has come yet.
// A line that runs on far is finished in short reads, since what is left over has to be copied.
// Empty after each step within a long line.
std::optional<size_t> LogReader::fill(Chunk::Range& long_line) {
  const size_t step_end = pending_.size() + kLongLineStep;
  size_t whole = 0;
  for (size_t step = kReadSize;; step = kShortRead) {
    const size_t before = pending_.size();
    const std::span<char> room = pending_.room(to_skip_ > 0 ? std::min<size_t>(to_skip_, kReadSize) : step);
    const size_t count = stream_->read(room);
    if (count == 0) return whole;
    if (to_skip_ > 0) {
      to_skip_ -= static_cast<int64_t>(count);
      continue;
    }
    std::string_view fresh(room.data(), count);
    if (in_overlong_line_) {
      const size_t end = fresh.find('\n');
      in_overlong_line_ = end == std::string_view::npos;
      const size_t dropped = in_overlong_line_ ? count : end + 1;
      position_.offset += static_cast<int64_t>(dropped);
      std::memmove(room.data(), room.data() + dropped, count - dropped);
      fresh.remove_suffix(dropped);
    }
    pending_.resize(before + fresh.size());
    if (const size_t first = fresh.find('\n'); first != std::string_view::npos) {
      if (before + first - whole > long_line.end - long_line.start) long_line = {whole, before + first};
      const void* last = memrchr(fresh.data(), '\n', fresh.size());
      whole = static_cast<size_t>(static_cast<const char*>(last) - pending_.text().data()) + 1;
    }
    if (whole > 0 && (pending_.size() - whole <= kShortRead || pending_.size() > kLargestKeptBuffer / 4)) return whole;
    if (pending_.size() > kLongestLine) {
      position_.offset += static_cast<int64_t>(pending_.size());
      pending_ = {};
      in_overlong_line_ = passed_overlong_line_ = true;
    }
    if (whole == 0 && pending_.size() >= step_end) return std::nullopt;
  }
}

// Afterwards `other` holds the buffer that was pending, and the pending bytes from `start` on are in its old one.
void LogReader::swap_pending(LineBuffer& other, size_t start) {
  std::swap(other, pending_);
  if (pending_.capacity() > kLargestKeptBuffer) pending_ = {};
  const std::string_view rest = other.text().substr(start);
  pending_.resize(0);
  rest.copy(pending_.room(rest.size() + kReadSize).data(), rest.size());
  pending_.resize(rest.size());
  other.resize(start);
}

void LogReader::hand_over(Chunk& chunk, size_t size) {
  swap_pending(chunk.lines, size);
  chunk.file = stream_->part().path;
  chunk.start = position_;
  chunk.follows_overlong_line = std::exchange(passed_overlong_line_, false);
  position_.offset += static_cast<int64_t>(size);
}

void LogReader::close_part(Chunk& chunk) {
  const std::string_view name = file_name(stream_->part().path);
  chunk.precedes_damage = !stream_->damage().empty();
  if (chunk.precedes_damage) {
    chunk.gap = fmt::format("{} is damaged ({}), and the rest of it is left out.", name, stream_->damage());
  } else if (stream_->ends_abruptly()) {
    chunk.gap = fmt::format("{} is cut off inside a compressed block.", name);
  }
  const Position whole_lines_end = position_;
  hand_over(chunk, pending_.size());
  position_ = whole_lines_end;  // should the last line be completed after all, it is still news
  part_closed_ = true;
  in_overlong_line_ = false;
}

void LogReader::rest() {
  pending_.shrink_to_fit();
  if (stream_) stream_->rest();
}

int64_t LogReader::stored_bytes_left() const {
  if (!stream_) return files_.size();
  int64_t left = std::max<int64_t>(stream_->part().size - stream_->stored_offset(), 0);
  for (const Part& part : files_.parts) left += part.number > position_.part && !part.compact ? part.size : 0;
  return left;
}

}  // namespace sparkwatch
