#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "api/answers.hpp"
#include "api/finding_json.hpp"
#include "api/links.hpp"
#include "model/units.hpp"
#include "report/formats.hpp"
#include "report/html_fleet.hpp"
#include "report/storing_report.hpp"
#include "store/database.hpp"
#include "store/query_table.hpp"
#include "text/verdict.hpp"

namespace sparkwatch {
namespace {

// The file holds the worst of everything, up to limits that keep it quick to open and fit to send.
constexpr size_t kReportFindings = 2000;
constexpr size_t kReportApplicationBytes = 4 * kMiB;
constexpr size_t kReportQueryBytes = 12 * kMiB;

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

// Writes out the API's answers about the stored logs.
class HtmlReport : public StoringReport {
 public:
  HtmlReport(Outlet destination, HtmlOptions options)
      : StoringReport(std::move(destination), options.history_server,
                      options.history ? std::optional(options.history->analysis) : std::nullopt),
        options_(std::move(options)) {}

  void close() override {
    outlet.write(page_opening(options_.assets, PageData::embedded));
    StoringReport::close();
    transact([&](Database& database) {
      write_report_data(*this, database, options_, chosen_runs(database),
                        [this](std::string_view json) { outlet.write(embeddable(json)); });
    });
    outlet.write(page_closing(options_.assets, PageData::embedded));
  }

 private:
  // The others are taken off the pages.
  std::vector<StoredRun> chosen_runs(Database& database) const {
    std::vector<StoredRun> runs;
    for (const uint64_t key : run_keys()) {
      StoredRun stored = load_run(database, key).value();
      if (!options_.history || options_.history->fleet.admits(stored.run.job)) {
        runs.push_back(std::move(stored));
      } else {
        unlist_run(database, key);
      }
    }
    return runs;
  }

  HtmlOptions options_;
};

}  // namespace

std::unique_ptr<Report> html_report(Outlet outlet, HtmlOptions options) {
  return std::make_unique<HtmlReport>(std::move(outlet), std::move(options));
}

}  // namespace sparkwatch
