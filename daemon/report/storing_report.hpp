#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "report/report.hpp"
#include "report/run_archive.hpp"

namespace sparkwatch {

// The History Server of a log, as HistoryLinks takes it. Called from any thread.
using HistoryServerOf = std::function<std::string(const std::string& log_path)>;

// Stores the logs as the daemon would, plans included, in a temporary database. It prints nothing but warnings.
class StoringReport : public Report {
 public:
  // With `history`, `close` judges the runs by their jobs' histories.
  StoringReport(Outlet destination, HistoryServerOf history_server, std::optional<AnalysisOptions> history)
      : Report(std::move(destination)), history_server_(std::move(history_server)), history_(std::move(history)) {}

  std::unique_ptr<BatchReceiver> open(const std::string& log_path) override;
  void close() override;

  // From any thread.
  void transact(const std::function<void(Database&)>& work);
  // In a section's turn. A log that is named twice is kept once, and so in a history is a run with several logs.
  void add(uint64_t key, const Run& run);

 protected:
  // In the order of their logs.
  [[nodiscard]] const std::vector<uint64_t>& run_keys() const { return keys_; }

 private:
  HistoryServerOf history_server_;
  std::optional<AnalysisOptions> history_;
  std::mutex mutex_;
  RunArchive archive_;
  std::vector<uint64_t> keys_;
  std::map<std::string, size_t> places_;  // in `keys_`, by a run's identity
};

}  // namespace sparkwatch
