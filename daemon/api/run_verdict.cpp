#include "api/run_verdict.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "api/finding_json.hpp"
#include "api/json_writer.hpp"
#include "api/links.hpp"
#include "api/query_json.hpp"
#include "store/attempts.hpp"
#include "text/run_text.hpp"
#include "text/time_text.hpp"

namespace sparkwatch {
namespace {

std::vector<StoredFinding> findings_that_count(Database& database, uint64_t run_key, Severity min_severity) {
  constexpr size_t kMostFindings = 20;
  std::vector<StoredFinding> findings = load_worst_findings(database, run_key, std::nullopt, kMostListed);
  std::erase_if(findings, [&](const StoredFinding& each) {
    return each.finding.severity < min_severity || !each.finding.accepted.empty();
  });
  findings.resize(std::min(findings.size(), kMostFindings));
  return findings;
}

std::pair<ApplicationVerdict::Outcome, std::string> outcome_and_summary(Database& database,
                                                                        const ApplicationVerdict& verdict,
                                                                        Severity min_severity) {
  using enum ApplicationVerdict::Outcome;
  const StoredRun& latest = verdict.attempts.front();
  const Run& run = latest.run;
  const std::string worst = verdict.findings.empty() ? "" : " " + verdict.findings.front().finding.summary + ".";
  const std::string ending = run.has_ended() ? "It " : "Its log has ";
  const std::string how = ending + outcome_text(run.status, run.duration_ms());
  if (has_unread_attempt(database, latest)) return {running, "The log of another attempt has not been read yet."};
  if (run.status == Status::running) return {running, how + "."};
  if (awaits_findings(database, latest.entry.key)) return {running, how + ", and its findings are not all in yet."};
  if (run.status == Status::failed) return {failed, how + "." + worst};
  if (const int64_t count = verdict.tally.at_least(min_severity); count > 0) {
    return {findings, fmt::format("{}, with {}.{}", how, counted(count, "finding"), worst)};
  }
  if (!latest.listed || has_expired_findings(database, latest.entry.key, min_severity)) {
    return {unknown, how + ", but its findings are no longer kept."};
  }
  if (is_complete(run)) return {clean, fmt::format("{}, with no finding from `{}` up.", how, name_of(min_severity))};
  std::vector<std::string> doubts = gap_sentences(run);
  if (run.summary.failed_queries > 0)
    doubts.push_back(fmt::format("{} of its queries failed.", run.summary.failed_queries));
  return {incomplete, fmt::format("{}. {}", how, fmt::join(doubts, " "))};
}

}  // namespace

const char* name_of(ApplicationVerdict::Outcome outcome) {
  constexpr std::array kNames{"unknown", "running", "failed", "findings", "incomplete", "clean"};
  return kNames.at(static_cast<size_t>(outcome));
}

ApplicationVerdict judge_application(Database& database, const std::string& application_id, Severity min_severity) {
  ApplicationVerdict verdict{.attempts = load_attempts(database, application_id)};
  if (verdict.attempts.empty()) {
    verdict.summary =
        "No run with this id has been read. Its log may not have arrived yet, or another shard may have it.";
    return verdict;
  }
  const uint64_t key = verdict.attempts.front().entry.key;
  verdict.tally = count_findings(database, key);
  verdict.findings = findings_that_count(database, key, min_severity);
  std::tie(verdict.outcome, verdict.summary) = outcome_and_summary(database, verdict, min_severity);
  return verdict;
}

std::string verdict_json(const ApplicationVerdict& verdict) {
  JsonWriter json;
  json.begin_object().member("verdict", name_of(verdict.outcome)).member("summary", verdict.summary);
  if (verdict.outcome == ApplicationVerdict::Outcome::unknown) json.member("error", verdict.summary);
  json.key("attempts").begin_array();
  for (const StoredRun& each : verdict.attempts) {
    json.begin_object()
        .member("key", key_text(each.entry.key))
        .member("attempt", each.run.attempt)
        .member("status", name_of(each.run.status))
        .member("started_at", format_time(each.run.started_at))
        .member("duration_ms", std::max<int64_t>(each.run.duration_ms(), 0))
        .end_object();
  }
  json.end_array().key("finding_counts").begin_object();
  for (const Severity each : {Severity::info, Severity::warning, Severity::critical}) {
    json.key(name_of(each)).value(verdict.tally.exactly(each));
  }
  json.member("accepted", verdict.tally.accepted).end_object().key("findings").begin_array();
  for (const StoredFinding& finding : verdict.findings) write_finding(json, finding, verdict.attempts.front());
  return json.end_array().end_object().take();
}

}  // namespace sparkwatch
