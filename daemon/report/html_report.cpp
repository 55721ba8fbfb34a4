#include <algorithm>
#include <mutex>
#include <set>
#include <unordered_map>
#include <utility>

#include "api/finding_json.hpp"
#include "api/query_json.hpp"
#include "api/query_keeper.hpp"
#include "model/hash.hpp"
#include "report/formats.hpp"
#include "report/page_archive.hpp"

namespace sparkwatch {
namespace {

// What goes into the file depends on all the logs, so nothing is written before the last has been read.
class HtmlReport : public Report {
 public:
  HtmlReport(Outlet destination, HtmlOptions chosen) : Report(std::move(destination)), options(std::move(chosen)) {}

  std::unique_ptr<BatchReceiver> open(const std::string& log_path) override;

  void close() override {
    outlet.write(page_opening(options.assets, PageData::embedded));
    write_archive(std::move(archive_), texts_, [this](std::string_view json) { outlet.write(embeddable(json)); });
    outlet.write(page_closing(options.assets, PageData::embedded));
  }

  // From any thread.
  Spool::Extent hold(std::string_view text) {
    const std::scoped_lock lock(mutex_);
    return texts_.append(text);
  }

  // In a section's turn. A log that is named twice is shown once.
  void add(ArchivedRun run) {
    if (keys_.insert(run.key).second) archive_.push_back(std::move(run));
  }

  const HtmlOptions options;

 private:
  std::mutex mutex_;
  Spool texts_;
  std::vector<ArchivedRun> archive_;
  std::set<uint64_t> keys_;
};

class HtmlSection : public Section {
 public:
  HtmlSection(HtmlReport& whole, const std::string& path)
      : Section(whole, path),
        whole_(whole),
        path_hash_(stable_hash(path)),
        history_server_(whole.options.history_server(path)) {}

  void on_review(const Review& review) override {
    const PageContext context = context_of(review.run);
    keeper_.on_review(context, review);
    ledger_.record(review, [&](const Finding& finding) {
      const int64_t key = query_keys_[finding.id] = keeper_.query_of(finding, review.query);
      return finding_json(finding, context, key, observed_at(finding, review.query));
    });
  }

 private:
  [[nodiscard]] std::string_view separator(bool /*first*/) const override { return ""; }

  PageContext context_of(const Run& run) {
    if (archived_.key == 0) {
      archived_.key = stable_hash(run.identity(), path_hash_);
      app_name_ = whole_.options.app_name(run.name);
    }
    return {run, archived_.key, app_name_, history_server_};
  }

  void apply(const KeptChange& change) {
    const QueryRow& row = change.row;
    if (change.action == KeptChange::Action::put) {
      archived_.queries[row.key] = {row.duration_ms, whole_.hold(row.members), whole_.hold(row.stages),
                                    whole_.hold(change.page)};
    } else if (change.action == KeptChange::Action::drop) {
      archived_.queries.erase(row.key);
    } else if (const auto query = archived_.queries.find(row.key); query != archived_.queries.end()) {
      query->second.page = {};
    }
  }

  void conclude(const Run& run) override {
    warn_of_gaps(run);
    const PageContext context = context_of(run);
    keeper_.flush(context);
    archived_.duration_ms = run.latest_event_at - run.started_at;
    archived_.row.members = application_members(context, keeper_.query_count());
    for (const auto* entry : ledger_.by_cost()) {
      const ArchivedRun::Item finding{entry->severity, lost_ms_of(entry->lost_seconds), query_keys_.at(entry->id),
                                      whole_.hold(ledger_.text(*entry))};
      archived_.findings.push_back(finding);
      archived_.row.findings.add(finding.severity, entry->caused_by.empty(), finding.lost_ms);
      if (const auto query = archived_.queries.find(finding.query_key); query != archived_.queries.end()) {
        query->second.findings.add(finding.severity, entry->caused_by.empty(), finding.lost_ms);
      }
    }
    std::ranges::stable_sort(archived_.findings, std::greater(), &ArchivedRun::Item::severity);
    report().findings += ledger_.tally();
    whole_.add(std::move(archived_));
  }

  HtmlReport& whole_;
  uint64_t path_hash_;
  std::string history_server_;
  std::string app_name_;
  ArchivedRun archived_;
  FindingLedger ledger_;
  std::unordered_map<std::string, int64_t> query_keys_;  // by finding id
  QueryKeeper keeper_{[this](const KeptChange& change) { apply(change); }};
};

std::unique_ptr<BatchReceiver> HtmlReport::open(const std::string& log_path) {
  return std::make_unique<HtmlSection>(*this, log_path);
}

}  // namespace

std::unique_ptr<Report> html_report(Outlet outlet, HtmlOptions options) {
  return std::make_unique<HtmlReport>(std::move(outlet), std::move(options));
}

}  // namespace sparkwatch
