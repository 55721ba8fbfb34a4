#include "pipeline/batch.hpp"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "model/units.hpp"
#include "pipeline/log_analysis.hpp"
#include "pipeline/run_choice.hpp"
#include "remote/location.hpp"
#include "watcher/discovery.hpp"
#include "watcher/log_name.hpp"

namespace sparkwatch {
namespace {

constexpr unsigned kMostThreads = 8;
constexpr unsigned kMostHelpers = 3;  // beyond this, reading and applying in order set the pace
constexpr int64_t kBatchSliceBytes = 256 * kMiB;
// A receiver holds back its output until its turn, so logs may get only this far ahead.
constexpr size_t kMostLogsAhead = 64;
constexpr int64_t kMostBytesAhead = kBatchSliceBytes;

struct Input {
  LogLocation log;
  bool named = false;  // by the user, as opposed to found in a directory
  int64_t size = 0;
  const std::string* ends_path = nullptr;  // the given path, if this is the last input under it
};

std::vector<Input> find_inputs(std::span<const std::string> paths, const AnalysisOptions& options,
                               const BatchHandlers& handlers) {
  std::vector<Input> inputs;
  std::string storage;
  for (const std::string& path : paths) {
    const auto before = std::ssize(inputs);
    bool found_nothing = true;
    Discovery discovery(source_for(path, options.stores), path);
    const auto on_log = [&](LogLocation log, uint64_t) {
      found_nothing = false;
      if (!options.shard.owns(log_name(discovery.root(), log, storage))) return;
      const bool named = log.path == path;
      inputs.push_back({.log = std::move(log), .named = named});
    };
    discovery.scan(on_log, [&](const SourceError& error) {
      found_nothing = false;
      handlers.on_problem({error.path, error.cause});
    });
    if (found_nothing) handlers.on_problem({path, "it holds no event logs"});
    std::ranges::sort(inputs.begin() + before, inputs.end(), {},
                      [](const Input& input) -> const std::string& { return input.log.path; });
    if (std::ssize(inputs) > before) inputs.back().ends_path = &path;
  }
  return inputs;
}

class Batch {
 public:
  Batch(std::vector<Input> inputs, const AnalysisOptions& options, const BatchHandlers& handlers)
      : inputs_(std::move(inputs)), options_(options), handlers_(handlers) {}

  void run() {
    if (handlers_.on_progress) measure_inputs();
    {
      std::vector<std::jthread> workers;
      // A remote store's readers mostly wait for its answers.
      const auto is_remote = [](const Input& input) { return input.log.source->traits().is_remote; };
      const unsigned readers = std::ranges::any_of(inputs_, is_remote) ? kMostThreads : threads_;
      while (workers.size() + 1 < std::min<size_t>(readers, inputs_.size())) workers.emplace_back([this] { work(); });
      work();
    }
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  struct Result {
    std::unique_ptr<BatchReceiver> receiver;
    bool has_turn = false;
    bool has_events = false;
    bool is_unwanted = false;
    Run run;
    std::optional<InputProblem> problem;
  };

  void measure_inputs() {
    for (Input& input : inputs_) {
      try {
        input.size = list_files(input.log).size();
      } catch (const SourceError&) {
        continue;  // reading it will say so
      }
      total_bytes_ += input.size;
    }
  }

  void work() {
    std::unique_lock lock(mutex_);
    try {
      for (;;) {
        changed_.wait(lock, [&] { return failure_ || next_ == inputs_.size() || next_ < head_ + kMostLogsAhead; });
        if (failure_ || next_ == inputs_.size()) return;
        const size_t index = next_++;
        ++reading_;
        lock.unlock();
        Result result = read(index);
        lock.lock();
        --reading_;
        results_.emplace(index, std::move(result));
        deliver_in_order(lock);
      }
    } catch (...) {
      if (!lock.owns_lock()) lock.lock();
      if (!failure_) failure_ = std::current_exception();
      changed_.notify_all();
    }
  }

  // Stray files are harmless only beside logs.
  void report_problems(const Input& input, const Result& result) {
    if (result.problem) handlers_.on_problem(*result.problem);
    path_has_outcome_ |= result.has_events || result.is_unwanted || (result.problem && !result.problem->harmless);
    if (input.ends_path == nullptr || std::exchange(path_has_outcome_, false)) return;
    handlers_.on_problem({*input.ends_path, result.receiver ? "it holds no events" : "it holds no event logs"});
  }

  void deliver_in_order(std::unique_lock<std::mutex>& lock) {
    while (auto entry = results_.extract(head_)) {
      Result& result = entry.mapped();
      report_problems(inputs_[head_], result);
      lock.unlock();
      if (result.receiver && !result.has_turn) result.receiver->on_earlier_logs_done();
      if (result.receiver) result.receiver->finish(result.run);
      entry = {};
      lock.lock();
      ++head_;
      changed_.notify_all();
    }
  }

  Result read(size_t index) {
    const Input& input = inputs_[index];
    if (handlers_.wants && !handlers_.wants(input.log)) {
      int64_t left = input.size;
      report_progress(left, 0);
      return {.is_unwanted = true};
    }
    Result result{.receiver = handlers_.open(input.log.path)};
    MemoryShare memory(budget_);
    LogAnalysis analysis(input.log, options_, *result.receiver);
    try {
      read_to_end(index, analysis, memory, result);
    } catch (const NotALog& error) {
      result.problem = {.path = input.log.path,
                        .cause = error.what(),
                        .harmless = !input.named && id_in_file_name(input.log.path).empty()};
    } catch (const SourceError& error) {
      result.problem = {.path = error.path, .cause = error.cause};
      if (analysis.has_events()) analysis.note_gap("Reading failed part of the way through: " + error.cause + ".");
    }
    if (result.problem && !analysis.has_events()) return {.problem = std::move(result.problem)};
    analysis.close();
    result.has_events = analysis.has_events();
    result.run = analysis.run();
    return result;
  }

  void read_to_end(size_t index, LogAnalysis& analysis, MemoryShare& memory, Result& result) {
    const Input& input = inputs_[index];
    LogFiles files = list_files(input.log);
    if (!files.exists) throw SourceError(input.log.path, "No such file or directory");
    if (files.parts.empty()) throw NotALog("a rolling log with no events file yet");
    if (files.size() == 0 && !files.in_progress) throw NotALog("the file is empty");
    analysis.reader().refresh(std::move(files));
    int64_t left = input.size;
    int64_t bytes = 0;
    // The first slice is one chunk, to learn early that this is a log and let its receiver write.
    for (ReadProgress progress; !progress.caught_up;) {
      std::unique_lock lock(mutex_);
      const bool lacks_memory = progress.needs_memory && progress.bytes == 0;
      if ((bytes >= kMostBytesAhead || lacks_memory) && head_ != index) {
        --reading_;
        changed_.wait(lock, [&] { return failure_ || head_ == index; });
        ++reading_;
      }
      if (failure_) std::rethrow_exception(failure_);
      memory.may_become_unlimited = head_ == index;  // the others can be waiting for this one
      const bool gets_turn = !result.has_turn && head_ == index && analysis.has_events();
      const unsigned helpers = std::clamp(threads_ / reading_, 1U, kMostHelpers + 1) - 1;
      lock.unlock();
      if (gets_turn) result.receiver->on_earlier_logs_done();
      result.has_turn |= gets_turn;
      progress = analysis.advance({.bytes = bytes == 0 ? 1 : kBatchSliceBytes,
                                   .gap_policy = GapPolicy::finish,
                                   .helpers = helpers,
                                   .memory = &memory});
      bytes += progress.bytes;
      report_progress(left, analysis.reader().stored_bytes_left());
    }
  }

  void report_progress(int64_t& left, int64_t left_now) {
    if (!handlers_.on_progress) return;
    const std::scoped_lock lock(mutex_);
    done_bytes_ += left - std::min(left, left_now);
    left = std::min(left, left_now);
    handlers_.on_progress(done_bytes_, total_bytes_);
  }

  std::vector<Input> inputs_;
  const AnalysisOptions& options_;
  const BatchHandlers& handlers_;
  const unsigned threads_ = std::clamp(std::thread::hardware_concurrency(), 1U, kMostThreads);
  int64_t total_bytes_ = 0;
  MemoryBudget budget_;

  std::mutex mutex_;
  std::condition_variable changed_;
  size_t next_ = 0;  // the first log that is not begun
  size_t head_ = 0;  // the first log that is not delivered
  unsigned reading_ = 0;
  std::map<size_t, Result> results_;
  int64_t done_bytes_ = 0;
  bool path_has_outcome_ = false;  // under the path being delivered, events were read or an error was given
  std::exception_ptr failure_;
};

}  // namespace

void analyze_paths(std::span<const std::string> paths, const AnalysisOptions& options, const BatchHandlers& handlers) {
  Batch(find_inputs(paths, options, handlers), options, handlers).run();
}

}  // namespace sparkwatch
