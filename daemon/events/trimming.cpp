#include "events/trimming.hpp"

#include <simdjson.h>

#include <cstring>
#include <utility>

namespace sparkwatch::events {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

// Gathers pieces of one line, which together are never longer than it.
class Pieces {
 public:
  Pieces(std::string_view line, std::string& storage) {
    if (storage.size() < line.size() + simdjson::SIMDJSON_PADDING)
      storage.resize(line.size() + simdjson::SIMDJSON_PADDING);
    start_ = end_ = storage.data();
  }

  void add(std::string_view piece) {
    // Both the line and the storage are padded, so a short piece is copied by a fixed size, with no call.
    constexpr size_t kShort = 32;
    if (piece.size() > kShort) {
      std::memcpy(end_, piece.data(), piece.size());
    } else if (!piece.empty()) {
      std::memcpy(end_, piece.data(), kShort);
    }
    end_ += piece.size();
  }
  void add(char byte) { *end_++ = byte; }
  [[nodiscard]] std::string_view text() const { return {start_, end_}; }

 private:
  char* start_;
  char* end_;
};

// Word by word, since the compiler would call memcmp for a pattern this long.
[[gnu::always_inline]] inline bool begins(std::string_view text, std::string_view pattern) {
  if (pattern.size() < sizeof(uint64_t) || text.size() < pattern.size()) return text.starts_with(pattern);
  const auto word = [](std::string_view bytes, size_t at) {
    uint64_t value = 0;
    std::memcpy(&value, bytes.data() + at, sizeof value);
    return value;
  };
  const size_t last = pattern.size() - sizeof(uint64_t);
  if (word(text, last) != word(pattern, last)) return false;
  uint64_t difference = 0;
#pragma GCC unroll 8
  for (size_t at = 0; at < last; at += sizeof(uint64_t)) difference |= word(text, at) ^ word(pattern, at);
  return difference == 0;
}

[[gnu::always_inline]] inline bool drop_suffix(std::string_view& text, std::string_view pattern) {
  if (text.size() < pattern.size() || !begins(text.substr(text.size() - pattern.size()), pattern)) return false;
  text.remove_suffix(pattern.size());
  return true;
}

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

// The start of an accumulable up to its name, if that follows its id; otherwise empty.
[[gnu::always_inline]] inline std::string_view id_member(std::string_view piece) {
  constexpr std::string_view kId = R"(,{"ID":)";
  if (!begins(piece, kId)) return {};
  size_t end = kId.size();
  while (end < piece.size() && is_digit(piece[end])) ++end;
  return begins(piece.substr(end), R"(,"Name":")") ? piece.substr(0, end) : std::string_view();
}

bool is_internal_accumulable(std::string_view piece) {
  if (!drop_suffix(piece, R"(,"Count Failed Values":true})")) return false;
  const std::string_view id = id_member(piece);
  return !id.empty() && begins(piece.substr(id.size()), R"(,"Name":"internal.metrics.)");
}

// Takes `opening`, digits and a quote off the end, and returns them.
[[gnu::always_inline]] inline std::string_view take_last_figure(std::string_view& members, std::string_view opening) {
  std::string_view rest = members;
  if (!drop_suffix(rest, "\"")) return {};
  while (!rest.empty() && is_digit(rest.back())) rest.remove_suffix(1);
  return drop_suffix(rest, opening) ? std::exchange(members, rest).substr(rest.size()) : std::string_view();
}

// Of an SQL metric only the id and the update are read, and its name if it counts rows.
void add_sql_accumulable(std::string_view members, Pieces& kept) {
  take_last_figure(members, R"(,"Value":")");
  const std::string_view update = take_last_figure(members, R"(,"Update":")");
  const std::string_view id = id_member(members);
  const bool is_nameless =
      !update.empty() && !id.empty() && !begins(members.substr(id.size()), R"(,"Name":"number of output rows")");
  kept.add(is_nameless ? id : members);
  kept.add(update);
  kept.add('}');
}

// `piece` ends at its only closing brace.
std::string_view without_unread_metrics(std::string_view piece) {
  const void* opening = memrchr(piece.data(), '{', piece.size());
  if (opening == nullptr) return piece;
  std::string_view before(piece.data(), static_cast<const char*>(opening));
  const bool unread =
      drop_suffix(before, R"(,"Task Executor Metrics":)") || drop_suffix(before, R"(,"Push Based Shuffle":)");
  return unread ? before : piece;
}

// Quotes are everywhere and braces are few, so it pays to search by the pattern's first byte only when that is one.
size_t find_stage(std::string_view line, size_t from) {
  for (from = line.find('{', from); from != kNowhere; from = line.find('{', from + 1)) {
    if (begins(line.substr(from), R"({"Stage ID":)")) break;
  }
  return from;
}

}  // namespace

std::string plan_copy(std::string_view line) {
  constexpr std::string_view kKey = R"("physicalPlanDescription":")";
  const size_t key = line.find(kKey);
  const size_t start = key == kNowhere ? line.size() : key + kKey.size();
  size_t end = line.find('"', start);
  const auto is_escaped = [&](size_t quote) { return (quote - line.find_last_not_of('\\', quote - 1)) % 2 == 0; };
  while (end != kNowhere && is_escaped(end)) end = line.find('"', end + 1);
  const std::string_view rest = line.substr(std::min(end, line.size()));
  std::string copy;
  copy.reserve(start + rest.size() + simdjson::SIMDJSON_PADDING);
  copy.append(line.substr(0, start)).append(rest);
  return copy;
}

std::string_view trimmed_task_end(std::string_view line, std::string& storage) {
  Pieces kept(line, storage);
  for (size_t brace = line.find('}'); brace != kNowhere; brace = line.find('}')) {
    std::string_view piece = line.substr(0, brace + 1);
    line.remove_prefix(piece.size());
    if (drop_suffix(piece, R"(,"Internal":true,"Count Failed Values":true,"Metadata":"sql"})")) {
      add_sql_accumulable(piece, kept);
    } else if (!is_internal_accumulable(piece)) {
      kept.add(without_unread_metrics(piece));
    }
  }
  kept.add(line);
  return kept.text();
}

std::string_view trimmed_job_start(std::string_view line, std::string& storage) {
  Pieces kept(line, storage);
  for (std::string_view rest = line;;) {
    const size_t details = rest.find(R"(,"RDD Info":[)");
    if (details == kNowhere) return line;
    kept.add(rest.substr(0, details));
    if (const size_t next = find_stage(rest, details); next != kNowhere) {
      kept.add('}');
      kept.add(',');
      rest.remove_prefix(next);
      continue;
    }
    constexpr std::string_view kAfterStages = R"(}],"Stage IDs":[)";
    for (size_t end = rest.size(); const void* brace = memrchr(rest.data(), '}', end);) {
      end = static_cast<size_t>(static_cast<const char*>(brace) - rest.data());
      if (end < details) break;
      if (!rest.substr(end).starts_with(kAfterStages)) continue;
      kept.add(rest.substr(end));
      return kept.text();
    }
    return line;
  }
}

}  // namespace sparkwatch::events
