#include "pipeline/event_stream.hpp"

#include <atomic>
#include <condition_variable>
#include <exception>
#include <map>
#include <mutex>
#include <thread>

#include "events/decoder.hpp"
#include "model/text.hpp"

namespace sparkwatch {
namespace {

static_assert(LineBuffer::kPadding >= events::kLinePadding);

// Editors and Windows add a byte-order mark, carriage returns, spaces and blank lines.
std::string_view content_of(std::string_view line) {
  return trimmed(line.starts_with("\xEF\xBB\xBF") ? line.substr(3) : line);
}

EventBatch decode_chunk(const Chunk& chunk, events::Decoder& decoder) {
  const std::string_view text = chunk.lines.text();
  EventBatch batch{.bytes = text.size(),
                   .first_bytes = std::string(text.substr(0, kLongestMagic)),
                   .file = chunk.file,
                   .start = chunk.start,
                   .follows_overlong_line = chunk.follows_overlong_line,
                   .precedes_damage = chunk.precedes_damage,
                   .gap = chunk.gap};
  for (size_t start = 0; start < text.size(); ++batch.lines) {
    const size_t search_from = start == chunk.long_line.start ? chunk.long_line.end : start;
    const size_t end = std::min(text.find('\n', search_from), text.size());
    const bool unterminated = end == text.size();
    if (const std::string_view line = content_of(text.substr(start, end - start)); !line.empty()) {
      events::Event event = decoder.decode(line, unterminated);
      const bool bad = std::holds_alternative<events::BadLine>(event);
      batch.good_lines += bad ? 0 : 1;
      if (bad && unterminated) {
        batch.ends_in_cut_line = true;
      } else if (!std::holds_alternative<events::Unused>(event)) {
        batch.entries.push_back({std::move(event), batch.lines, static_cast<int64_t>(start)});
      }
    }
    start = end + 1;
  }
  return batch;
}

// Each thread reads a chunk and decodes it while it is still in its cache. Whichever thread finds the next batch ready
// applies it, so that none waits for another.
class ParallelDecoder {
 public:
  ParallelDecoder(LogReader& reader, const events::PropertyFilter& filter, const ReadOptions& options,
                  const std::function<void(EventBatch&)>& apply)
      : reader_(reader), filter_(filter), options_(options), apply_(apply) {}

  ReadProgress run() {
    unsigned helpers = options_.helpers;
    {
      std::vector<std::jthread> threads;
      // A small log is done before a thread could start.
      work([&](int64_t ticket) {
        for (; ticket >= 1 && helpers > 0; --helpers) threads.emplace_back([this] { work([](int64_t) {}); });
      });
    }
    if (failure_) std::rethrow_exception(failure_);
    return progress_;
  }

 private:
  // These let one thread decode while another judges a large query. A short line's event is larger than its text.
  static constexpr int64_t kMostLinesWaiting = 10'000;
  static constexpr size_t kMostBytesWaiting = size_t{32} << 20;
  static constexpr size_t kLargeChunk = size_t{8} << 20;

  void work(const std::function<void(int64_t ticket)>& after_read) {
    try {
      std::optional<events::Decoder> decoder(filter_);
      Chunk chunk;
      while (const std::optional<int64_t> ticket = read(chunk)) {
        after_read(*ticket);
        EventBatch batch = decode_chunk(chunk, *decoder);
        // The buffers of a very long line go before its plan is built, or both would be held at once.
        if (chunk.lines.size() > kLargeChunk) {
          chunk = {};
          decoder.emplace(filter_);
        }
        deliver(*ticket, std::move(batch));
      }
    } catch (...) {
      const std::scoped_lock lock(apply_mutex_);
      if (!failure_) failure_ = std::current_exception();
      drained_.notify_all();
    }
  }

  std::optional<int64_t> read(Chunk& chunk) {
    {
      std::unique_lock lock(apply_mutex_);
      drained_.wait(
          lock, [&] { return failure_ || (bytes_waiting_ < kMostBytesWaiting && lines_waiting_ < kMostLinesWaiting); });
      if (failure_) return std::nullopt;
    }
    const std::scoped_lock lock(read_mutex_);
    if (progress_.caught_up || progress_.needs_memory || progress_.bytes >= options_.bytes) return std::nullopt;
    MemoryShare* memory = options_.memory;
    if (memory != nullptr && reader_.unfinished_line_size() >= kLongLineStep && !memory->try_grow(kLongLineStep)) {
      progress_.needs_memory = true;
      return std::nullopt;
    }
    progress_.caught_up = true;  // also if the read throws, so that no other thread reads past the hole
    if (memory != nullptr) memory->set_waiting_for_source(true);
    progress_.caught_up = !reader_.read(chunk, options_.gap_policy);
    if (memory != nullptr) memory->set_waiting_for_source(false);
    if (progress_.caught_up) return std::nullopt;
    bytes_waiting_ += chunk.lines.size();
    progress_.bytes += static_cast<int64_t>(chunk.lines.size());
    return tickets_++;
  }

  void deliver(int64_t ticket, EventBatch batch) {
    std::unique_lock lock(apply_mutex_);
    lines_waiting_ += batch.lines;
    decoded_.emplace(ticket, std::move(batch));
    // While a batch is being applied it is out of the map, so other threads find nothing to do.
    while (auto next = decoded_.extract(applied_)) {
      lines_waiting_ -= next.mapped().lines;
      lock.unlock();
      apply_(next.mapped());
      bytes_waiting_ -= next.mapped().bytes;
      next = {};
      lock.lock();
      ++applied_;
      drained_.notify_all();
    }
  }

  LogReader& reader_;
  const events::PropertyFilter& filter_;
  const ReadOptions options_;
  const std::function<void(EventBatch&)>& apply_;

  std::atomic<size_t> bytes_waiting_ = 0;  // read and not yet applied
  std::mutex read_mutex_;
  ReadProgress progress_;
  int64_t tickets_ = 0;

  std::mutex apply_mutex_;
  std::condition_variable drained_;
  std::map<int64_t, EventBatch> decoded_;
  int64_t lines_waiting_ = 0;
  int64_t applied_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

ReadProgress stream_events(LogReader& reader, const events::PropertyFilter& filter, const ReadOptions& options,
                           const std::function<void(EventBatch&)>& apply) {
  return ParallelDecoder(reader, filter, options, apply).run();
}

}  // namespace sparkwatch
