#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "api/answers.hpp"
#include "api/finding_json.hpp"
#include "api/links.hpp"
#include "api/run_storage.hpp"
#include "model/hash.hpp"
#include "model/units.hpp"
#include "report/formats.hpp"
#include "report/html_fleet.hpp"
#include "report/run_archive.hpp"
#include "store/database.hpp"
#include "text/verdict.hpp"

namespace sparkwatch {
namespace {

// The file holds the worst of everything, up to limits that keep it quick to open and fit to send.
constexpr size_t kReportFindings = 2000;
constexpr size_t kReportApplicationBytes = 4 * kMiB;
constexpr size_t kReportQueryBytes = 12 * kMiB;
constexpr size_t kMostUnsavedRows = 200;

auto weight_of(const FindingTally& findings, int64_t lost_ms, int64_t duration_ms) {
  return std::tuple(findings.exactly(Severity::critical) > 0, findings.at_least(Severity::warning) > 0, lost_ms,
                    duration_ms);
}

// Leaves the runs that there is room for: those in `first`, and then the worst.
void choose_runs(Database& database, const NotificationRule& rule, const std::set<uint64_t>& first,
                 std::vector<StoredRun>& runs) {
  std::ranges::stable_sort(runs, std::greater(), [](const StoredRun& each) {
    return weight_of(each.findings, each.run.account.lost_ms, each.run.duration_ms());
  });
  std::stable_partition(runs.begin(), runs.end(),
                        [&](const StoredRun& each) { return first.contains(each.entry.key); });
  size_t count = 0;
  for (size_t bytes = 0; count < runs.size() && bytes < kReportApplicationBytes; ++count) {
    bytes += application_answer(database, rule, runs[count].entry.key).size();
  }
  runs.resize(count);
}

// Returns how many it wrote.
int64_t write_worst_findings(Database& database, const std::vector<StoredRun>& runs, JsonWriter& json) {
  std::multimap<std::pair<Severity, int64_t>, std::pair<StoredFinding, const StoredRun*>, std::greater<>> worst;
  for (const StoredRun& run : runs) {
    for (StoredFinding& each : load_worst_findings(database, run.entry.key, std::nullopt, kReportFindings)) {
      const std::pair cost(each.finding.severity, lost_ms_of(each.finding));
      worst.emplace(cost, std::pair(std::move(each), &run));
      if (worst.size() > kReportFindings) worst.erase(std::prev(worst.end()));
    }
  }
  for (const auto& [cost, each] : worst) write_finding(json, each.first, *each.second);
  return std::ssize(worst);
}

// A query that there is no room for loses its page.
void write_queries(Database& database, const NotificationRule& rule, const std::vector<StoredRun>& runs,
                   JsonWriter& json, const Sink& write) {
  std::multimap<decltype(weight_of({}, 0, 0)), std::pair<uint64_t, int64_t>, std::greater<>> pages;
  for (const StoredRun& run : runs) {
    for (const int64_t key : load_slowest_keys(database, run.entry.key, INT64_MAX)) {
      const StoredQuery query = load_query(database, run.entry.key, key).value();
      if (!query.has_page) continue;
      pages.emplace(weight_of(query.findings, query.lost_ms, query.row.duration_ms), std::pair(run.entry.key, key));
    }
  }
  for (size_t bytes = 0; const auto& [weight, place] : pages) {
    const auto& [run_key, key] = place;
    if (bytes >= kReportQueryBytes) {
      drop_page(database, run_key, key);
      continue;
    }
    const std::string answer = query_answer(database, rule, run_key, key);
    bytes += answer.size();
    write(json.key(fmt::format("{}/{}", key_text(run_key), key)).raw(answer).take());
  }
}

void write_report_data(const Report& report, Database& database, const HtmlOptions& options,
                       std::vector<StoredRun> runs, const Sink& write) {
  const NotificationRule& rule = options.rule;
  const int64_t all_runs = std::ssize(runs);
  int64_t all_findings = 0;
  for (const StoredRun& run : runs) all_findings += run.findings.at_least(Severity::info);
  const bool any_idle = std::ranges::any_of(runs, was_mostly_idle, &StoredRun::run);
  JsonWriter json;
  json.begin_object()
      .member("unread", report.unread_sentences())
      .member("complete", report.is_all_clear() && all_runs > 0 && !any_idle);
  json.member("has_history", options.history.has_value());
  const std::set<uint64_t> linked =
      write_fleet_pages(database, options.history ? std::optional(options.history->fleet) : std::nullopt, json, write);
  // In a long history, the worst runs are mostly old ones.
  choose_runs(database, rule, options.history ? linked : std::set<uint64_t>(), runs);
  json.member("omitted_applications", all_runs - std::ssize(runs)).key("findings").begin_array();
  const int64_t written = write_worst_findings(database, runs, json);
  json.end_array().member("omitted_findings", all_findings - written).key("queries").begin_object();
  write_queries(database, rule, runs, json, write);
  json.end_object().key("applications").begin_object();
  for (const StoredRun& run : runs) {
    write(json.key(key_text(run.entry.key)).raw(application_answer(database, rule, run.entry.key)).take());
  }
  write(json.end_object().end_object().take());
}

// Stores the logs as the daemon would, in a temporary database, and then writes out the API's answers.
class HtmlReport : public Report {
 public:
  HtmlReport(Outlet destination, HtmlOptions chosen) : Report(std::move(destination)), options(std::move(chosen)) {}

  std::unique_ptr<BatchReceiver> open(const std::string& log_path) override;

  void close() override {
    outlet.write(page_opening(options.assets, PageData::embedded));
    if (options.history) archive_.judge(options.history->analysis);
    transact([&](Database& database) {
      write_report_data(*this, database, options, chosen_runs(database),
                        [this](std::string_view json) { outlet.write(embeddable(json)); });
    });
    outlet.write(page_closing(options.assets, PageData::embedded));
  }

  // From any thread.
  void transact(const std::function<void(Database&)>& work) {
    const std::scoped_lock lock(mutex_);
    archive_.read(work);
  }

  // In a section's turn. A log that is named twice is shown once, and so in a history is a run with several logs.
  void add(uint64_t key, const Run& run) {
    transact([&](Database& database) {
      const bool has_identity = options.history && !run.id.empty();
      const auto [place, is_new] = places_.try_emplace(has_identity ? run.identity() : key_text(key), keys_.size());
      if (is_new) {
        keys_.push_back(key);
        findings += count_findings(database, key);
      } else if (uint64_t& copy = keys_[place->second]; copy == key) {
        return;
      } else if (goes_further(run, load_run(database, copy).value().run)) {
        forget_run(database, std::exchange(copy, key));
      } else {
        return forget_run(database, key);
      }
      save_to_history(database, key, run, {}, 0);
    });
  }

  const HtmlOptions options;

 private:
  // The others are taken off the pages.
  std::vector<StoredRun> chosen_runs(Database& database) const {
    std::vector<StoredRun> runs;
    for (const uint64_t key : keys_) {
      StoredRun stored = load_run(database, key).value();
      if (!options.history || options.history->fleet.admits(stored.run.job)) {
        runs.push_back(std::move(stored));
      } else {
        unlist_run(database, key);
      }
    }
    return runs;
  }

  std::mutex mutex_;
  RunArchive& archive_ = *options.archive;
  std::vector<uint64_t> keys_;
  std::map<std::string, size_t> places_;  // in `keys_`, by a run's identity
};

class HtmlSection : public Section {
 public:
  HtmlSection(HtmlReport& whole, const std::string& path)
      : Section(whole, path),
        whole_(whole),
        path_hash_(stable_hash(path)),
        context_{.history_server = whole.options.history_server(path)} {}

  void on_review(const Review& review) override {
    storage_.on_review(review, false);
    if (storage_.unsaved_rows() > kMostUnsavedRows) save(review.run);
  }

  void on_run_review(const RunReview& review) override { storage_.on_run_review(review); }

 private:
  [[nodiscard]] std::string_view separator(bool /*first*/) const override { return ""; }

  void conclude(const Run& run) override {
    warn_of_gaps(run);
    save(run);
    whole_.add(context_.key, run);
  }

  void save(const Run& run) {
    if (context_.key == 0) context_.key = stable_hash(run.identity(), path_hash_);
    storage_.flush(run);
    whole_.transact([&](Database& database) { storage_.save(database, run, {}, false); });
    storage_.clear();
  }

  HtmlReport& whole_;
  uint64_t path_hash_;
  RunContext context_;
  RunStorage storage_{context_};
};

std::unique_ptr<BatchReceiver> HtmlReport::open(const std::string& log_path) {
  return std::make_unique<HtmlSection>(*this, log_path);
}

}  // namespace

std::unique_ptr<Report> html_report(Outlet outlet, HtmlOptions options) {
  return std::make_unique<HtmlReport>(std::move(outlet), std::move(options));
}

}  // namespace sparkwatch
