#include "pipeline/event_stream.hpp"

#include <atomic>
#include <chrono>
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
  EventBatch batch{.first_bytes = std::string(text.substr(0, kLongestMagic)),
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

// A read from the page cache is over sooner than a sleeping thread could be woken.
std::unique_lock<std::mutex> lock_soon(std::mutex& mutex) {
  const auto sleep_at = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
  while (std::chrono::steady_clock::now() < sleep_at) {
    if (mutex.try_lock()) return {mutex, std::adopt_lock};
  }
  return std::unique_lock(mutex);
}

// Each thread reads a chunk and decodes it while it is still in its cache. Whichever thread finds the next batch ready
// applies it, so that none waits for its turn.
class ParallelDecoder {
 public:
  ParallelDecoder(LogReader& reader, const events::PropertyFilter& filter, int64_t budget, Patience patience,
                  const std::function<void(EventBatch&)>& apply)
      : reader_(reader), filter_(filter), budget_(budget), patience_(patience), apply_(apply) {}

  ReadProgress run(unsigned helpers) {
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
  static constexpr size_t kMostBatchesWaiting = 32;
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
      drained_.wait(lock, [&] { return failure_ || decoded_.size() < kMostBatchesWaiting; });
      if (failure_) return std::nullopt;
    }
    const std::unique_lock lock = reads_are_quick_ ? lock_soon(read_mutex_) : std::unique_lock(read_mutex_);
    if (progress_.caught_up || progress_.bytes >= budget_) return std::nullopt;
    progress_.caught_up = true;  // also if the read throws, so that no other thread reads past the hole
    if (!reader_.read(chunk, patience_)) return std::nullopt;
    progress_.caught_up = false;
    reads_are_quick_ = reader_.codec() == Codec::plain;
    progress_.bytes += static_cast<int64_t>(chunk.lines.size());
    return tickets_++;
  }

  void deliver(int64_t ticket, EventBatch batch) {
    std::unique_lock lock(apply_mutex_);
    decoded_.emplace(ticket, std::move(batch));
    // While a batch is being applied it is out of the map, so other threads find nothing to do.
    while (auto next = decoded_.extract(applied_)) {
      lock.unlock();
      apply_(next.mapped());
      next = {};
      lock.lock();
      ++applied_;
      drained_.notify_all();
    }
  }

  LogReader& reader_;
  const events::PropertyFilter& filter_;
  const int64_t budget_;
  const Patience patience_;
  const std::function<void(EventBatch&)>& apply_;

  std::atomic<bool> reads_are_quick_ = false;
  std::mutex read_mutex_;
  ReadProgress progress_;
  int64_t tickets_ = 0;

  std::mutex apply_mutex_;
  std::condition_variable drained_;
  std::map<int64_t, EventBatch> decoded_;
  int64_t applied_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

ReadProgress stream_events(LogReader& reader, const events::PropertyFilter& filter, int64_t budget, Patience patience,
                           unsigned helpers, const std::function<void(EventBatch&)>& apply) {
  return ParallelDecoder(reader, filter, budget, patience, apply).run(helpers);
}

}  // namespace sparkwatch
