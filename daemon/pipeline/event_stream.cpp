#include "pipeline/event_stream.hpp"

#include <condition_variable>
#include <deque>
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

// Reading and applying go in order, one thread at a time, and decoding goes side by side. A thread takes up whichever
// is free, so that none waits for another.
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
      work([&] {
        for (; tickets_ > 1 && helpers > 0; --helpers) threads.emplace_back([this] { work([] {}); });
      });
    }
    if (failure_ || read_failure_) std::rethrow_exception(failure_ ? failure_ : read_failure_);
    return progress_;
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  // These let one thread decode while another judges a large query. A short line's event is larger than its text.
  static constexpr int64_t kMostLinesWaiting = 10'000;
  static constexpr size_t kMostBytesWaiting = size_t{32} << 20;
  static constexpr size_t kLargeChunk = size_t{8} << 20;

  void work(const std::function<void()>& after_read) {
    Lock lock(mutex_);
    try {
      std::optional<events::Decoder> decoder;
      while (!failure_ && !(is_read_ && undecoded_.empty())) {
        if (may_read()) {
          read(lock);
          after_read();
        } else if (!undecoded_.empty()) {
          decode(lock, decoder);
        } else {
          starved_at_ = tickets_;
          changed_.wait(lock);
        }
      }
    } catch (...) {
      if (!lock.owns_lock()) lock.lock();
      if (!failure_) failure_ = std::current_exception();
      changed_.notify_all();
    }
  }

  // A thread decodes what it has just read, while that is in its cache. But if others have lately had to wait for the
  // reader, as they do when it decompresses, it reads on and leaves the decoding to them.
  [[nodiscard]] bool may_read() const {
    constexpr size_t kMostReadAhead = 8;
    constexpr int64_t kLately = 16;  // in chunks
    const size_t most = starved_at_ && tickets_ - *starved_at_ < kLately ? kMostReadAhead : 1;
    return !is_reading_ && !is_read_ && undecoded_.size() < most && bytes_waiting_ < kMostBytesWaiting &&
           lines_waiting_ < kMostLinesWaiting;
  }

  void read(Lock& lock) {
    is_reading_ = true;
    Chunk chunk;
    if (!spare_.empty()) {
      chunk = std::move(spare_.back());
      spare_.pop_back();
    }
    lock.unlock();
    const bool has_chunk = read_into(chunk);
    lock.lock();
    is_reading_ = false;
    is_read_ = !has_chunk || progress_.bytes >= options_.bytes;
    if (has_chunk) {
      bytes_waiting_ += chunk.lines.size();
      undecoded_.emplace_back(tickets_++, std::move(chunk));
    }
    changed_.notify_all();
  }

  bool read_into(Chunk& chunk) try {
    MemoryShare* memory = options_.memory;
    if (memory != nullptr && reader_.unfinished_line_size() >= kLongLineStep && !memory->try_grow(kLongLineStep)) {
      progress_.needs_memory = true;
      return false;
    }
    if (memory != nullptr) memory->set_waiting_for_source(true);
    progress_.caught_up = !reader_.read(chunk, options_.gap_policy);
    if (memory != nullptr) memory->set_waiting_for_source(false);
    if (!progress_.caught_up) progress_.bytes += static_cast<int64_t>(chunk.lines.size());
    return !progress_.caught_up;
  } catch (...) {
    read_failure_ = std::current_exception();
    return false;
  }

  void decode(Lock& lock, std::optional<events::Decoder>& decoder) {
    auto [ticket, chunk] = std::move(undecoded_.front());
    undecoded_.pop_front();
    lock.unlock();
    if (!decoder) decoder.emplace(filter_);
    EventBatch batch = decode_chunk(chunk, *decoder);
    // The buffers of a very long line go before its plan is built, or both would be held at once.
    if (chunk.lines.size() > kLargeChunk) {
      chunk = {};
      decoder.reset();
    }
    lock.lock();
    spare_.push_back(std::move(chunk));
    deliver(lock, ticket, std::move(batch));
  }

  void deliver(Lock& lock, int64_t ticket, EventBatch batch) {
    lines_waiting_ += batch.lines;
    decoded_.emplace(ticket, std::move(batch));
    // While a batch is being applied it is out of the map, so other threads find nothing to do.
    while (auto next = decoded_.extract(applied_)) {
      const size_t bytes = next.mapped().bytes;
      lines_waiting_ -= next.mapped().lines;
      lock.unlock();
      apply_(next.mapped());
      next = {};
      lock.lock();
      bytes_waiting_ -= bytes;
      ++applied_;
      changed_.notify_all();
    }
  }

  LogReader& reader_;
  const events::PropertyFilter& filter_;
  const ReadOptions options_;
  const std::function<void(EventBatch&)>& apply_;

  // These belong to the thread that is reading.
  ReadProgress progress_;
  std::exception_ptr read_failure_;  // thrown once all that came before it has been applied

  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_reading_ = false;
  bool is_read_ = false;
  int64_t tickets_ = 0;
  std::optional<int64_t> starved_at_;  // the ticket
  std::deque<std::pair<int64_t, Chunk>> undecoded_;
  std::vector<Chunk> spare_;
  std::map<int64_t, EventBatch> decoded_;
  size_t bytes_waiting_ = 0;  // read and not yet applied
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
