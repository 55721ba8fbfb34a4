#include "report/page_archive.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "api/json_writer.hpp"
#include "model/units.hpp"

namespace sparkwatch {
namespace {

constexpr size_t kReportFindings = 2000;
constexpr size_t kReportApplicationBytes = 4 * kMiB;
constexpr size_t kReportQueryBytes = 12 * kMiB;

using Archived = ArchivedRun;

auto weight_of(const FindingTotals& findings, int64_t duration_ms) {
  return std::tuple(findings.counts.exactly(Severity::critical) > 0, findings.counts.at_least(Severity::warning) > 0,
                    findings.lost_ms, duration_ms);
}

// The slowest, and those of the worst findings.
std::set<int64_t> listed_keys(const Archived& run) {
  std::vector<std::pair<int64_t, int64_t>> by_duration;
  for (const auto& [key, query] : run.queries) by_duration.emplace_back(-query.duration_ms, key);
  std::ranges::sort(by_duration);
  std::set<int64_t> keys;
  for (size_t rank = 0; rank < kMostListed; ++rank) {
    if (rank < by_duration.size()) keys.insert(by_duration[rank].second);
    if (rank < run.findings.size()) keys.insert(run.findings[rank].query_key);
  }
  return keys;
}

class ArchiveWriter {
 public:
  ArchiveWriter(std::vector<Archived> applications, const Spool& texts, const Sink& write)
      : applications_(std::move(applications)), texts_(texts), write_(write) {
    std::ranges::stable_sort(applications_, std::greater(),
                             [](const Archived& each) { return weight_of(each.row.findings, each.duration_ms); });
  }

  void write() {
    const int64_t all_applications = std::ssize(applications_);
    int64_t all_findings = 0;
    for (const Archived& run : applications_) all_findings += std::ssize(run.findings);
    choose_applications();
    json_.begin_object().member("omitted_applications", all_applications - std::ssize(applications_));
    const int64_t written = add_worst_findings();
    json_.member("omitted_findings", all_findings - written);
    add_queries();
    json_.key("applications").begin_object();
    for (const Archived& run : applications_) {
      write_(json_.key(key_text(run.key)).raw(answer_for(run)).take());
    }
    write_(json_.end_object().end_object().take());
  }

 private:
  void choose_applications() {
    size_t bytes = 0;
    size_t count = 0;
    while (count < applications_.size() && bytes < kReportApplicationBytes)
      bytes += answer_for(applications_[count++]).size();
    applications_.resize(count);
  }

  int64_t add_worst_findings() {
    std::vector<const Archived::Item*> worst;
    for (const Archived& run : applications_) {
      for (const Archived::Item& finding : run.findings) worst.push_back(&finding);
    }
    std::ranges::stable_sort(worst, std::greater(),
                             [](const auto* each) { return std::pair(each->severity, each->lost_ms); });
    worst.resize(std::min(worst.size(), kReportFindings));
    json_.key("findings").begin_array();
    for (const Archived::Item* finding : worst) write_(json_.raw(texts_.read(finding->json)).take());
    json_.end_array();
    return std::ssize(worst);
  }

  // A query that there is no room for loses its page.
  void add_queries() {
    std::vector<std::tuple<const Archived*, int64_t, Archived::Query*>> pages;
    for (Archived& run : applications_) {
      for (auto& [key, query] : run.queries) {
        if (query.page.length > 0) pages.emplace_back(&run, key, &query);
      }
    }
    std::ranges::stable_sort(pages, std::greater(), [](const auto& each) {
      return weight_of(std::get<2>(each)->findings, std::get<2>(each)->duration_ms);
    });
    size_t bytes = 0;
    json_.key("queries").begin_object();
    for (const auto& [run, key, query] : pages) {
      if (bytes >= kReportQueryBytes) {
        query->page = {};
        continue;
      }
      const std::string answer =
          query_answer(run->row, findings_of(*run, key), texts_.read(query->members), texts_.read(query->page));
      bytes += answer.size();
      write_(json_.key(fmt::format("{}/{}", key_text(run->key), key)).raw(answer).take());
    }
    json_.end_object();
  }

  [[nodiscard]] std::vector<std::string> findings_of(const Archived& run, std::optional<int64_t> query_key) const {
    std::vector<std::string> findings;
    for (const Archived::Item& finding : run.findings) {
      if (findings.size() == kMostListed) break;
      if (!query_key || finding.query_key == *query_key) findings.push_back(texts_.read(finding.json));
    }
    return findings;
  }

  [[nodiscard]] std::string answer_for(const Archived& run) const {
    std::vector<ListedQuery> listed;
    for (const int64_t key : listed_keys(run)) {
      const auto found = run.queries.find(key);
      if (found == run.queries.end()) continue;
      const Archived::Query& query = found->second;
      listed.push_back({.row = {key, query.duration_ms, texts_.read(query.members), texts_.read(query.stages)},
                        .findings = query.findings,
                        .kept = query.page.length > 0});
    }
    return application_answer(run.row, findings_of(run, std::nullopt), std::move(listed));
  }

  std::vector<Archived> applications_;
  const Spool& texts_;
  const Sink& write_;
  JsonWriter json_;
};

}  // namespace

void write_archive(std::vector<ArchivedRun> applications, const Spool& texts, const Sink& write) {
  ArchiveWriter(std::move(applications), texts, write).write();
}

}  // namespace sparkwatch
