#include "pipeline/labeller.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <utility>

namespace sparkwatch {
namespace {

constexpr size_t kMaxRawNameBytes = 4096;
// YARN's, and YuniKorn's on Kubernetes.
constexpr std::array kQueueProperties{"spark.yarn.queue", "spark.kubernetes.driver.label.queue",
                                      "spark.kubernetes.driver.annotation.yunikorn.apache.org/queue"};

std::vector<std::string_view> texts_to_match(LabelRule::Source source, const std::string& app_name, const Run& run,
                                             const Query& query) {
  if (source == LabelRule::Source::app_name) return {app_name, run.name};
  if (source == LabelRule::Source::user) return {owner(run, query)};
  for (const char* key : kQueueProperties) {
    if (const auto queue = property(run, query, key)) return {*queue};
  }
  return {};
}

// Empty unless the pattern matches all of the text.
std::string value_for_match(const RE2& pattern, const std::string& value, std::string_view text) {
  const std::string plain = plain_text(text, kMaxRawNameBytes);
  std::array<re2::StringPiece, 10> groups;
  const int count = RE2::MaxSubmatch(value) + 1;
  std::string result;
  if (pattern.Match(plain, 0, plain.size(), RE2::ANCHOR_BOTH, groups.data(), count)) {
    pattern.Rewrite(&result, value, groups.data(), count);
  }
  return label_value(result);
}

}  // namespace

std::vector<std::string> LabelOptions::properties() const {
  std::vector<std::string> keys;
  keys.reserve(from_properties.size());
  for (const auto& [label, key] : from_properties) keys.push_back(key);
  if (std::ranges::count(from_patterns, LabelRule::Source::queue, &LabelRule::source) > 0) {
    keys.insert(keys.end(), kQueueProperties.begin(), kQueueProperties.end());
  }
  return keys;
}

std::vector<NameRule> standard_name_rules() {
  return {
      {R"((?i)[0-9a-f]{8}([-_]?[0-9a-f]{4}){3}[-_]?[0-9a-f]{12})", ""},  // a UUID
      {R"((^|\D)(?:19|20)\d\d[-_/.]?(?:0[1-9]|1[0-2])[-_/.]?(?:[0-2]\d|3[01]))"
       R"((?:[T _-]?\d\d(?:[-:_.]?\d\d){0,2}(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?)?($|\D))",
       R"(\1\2)"},                                                                // a date, with its time
      {R"(\b\d\d?[-/.]\d\d?[-/.](?:19|20)\d\d\b|\b\d\d?:\d\d(?::\d\d)?\b)", ""},  // 31/01/2026, 02:00
      {R"((?i)(^|[\W_])(?:\d[0-9a-f]{7,}|[a-f]+\d[0-9a-f]{6,}|[a-f]{6,}\d[0-9a-f]+)($|[\W_]))", R"(\1\2)"},  // a hash
      {R"(\d{5,})", ""},                             // an epoch or a long id
      {R"(([-_ #:=./(\[]+\d+[)\]]?)+[-_ ]*$)", ""},  // a run number at the end
      {R"(\([-_ ]*\)|\[[-_ ]*\])", ""},              // the rest tidy up
      {R"(([-_ .:/])[-_.:/]+|( ) +)", R"(\1\2)"},
      {R"(^[-_ .:/]+|[-_ .:/#=@]+$)", ""},
  };
}

std::optional<std::string> name_rule_problem(const NameRule& rule) {
  const RE2 pattern(rule.pattern, RE2::Quiet);
  if (!pattern.ok()) return pattern.error();
  if (std::string problem; !pattern.CheckRewriteString(rule.replacement, &problem)) return problem;
  return std::nullopt;
}

std::optional<std::string> label_name_problem(std::string_view name) {
  constexpr std::array<std::string_view, 14> kTaken{"alertname", "app_name", "cause",    "host",   "instance",
                                                    "job",       "kind",     "le",       "medium", "operator",
                                                    "quantile",  "query",    "severity", "user"};
  if (!RE2::FullMatch(std::string(name), "[a-zA-Z_][a-zA-Z0-9_]*") || name.starts_with("__")) {
    return "a label name is made of letters, digits and underscores, and starts with neither a digit nor `__`";
  }
  if (std::find(kTaken.begin(), kTaken.end(), name) != kTaken.end()) {
    return fmt::format("sparkwatch or Prometheus already uses the label `{}`", name);
  }
  return std::nullopt;
}

Labeller::Labeller(const LabelOptions& options, DirectoryLabels directory_labels)
    : from_properties_(options.from_properties), directory_labels_(std::move(directory_labels)) {
  for (const NameRule& rule : options.app_name_rules) {
    rules_.emplace_back(std::make_shared<const RE2>(rule.pattern), rule.replacement);
  }
  for (const LabelRule& rule : options.from_patterns) {
    from_patterns_.emplace_back(std::make_shared<const RE2>(rule.pattern), rule);
  }
}

Job Labeller::job_of_run(const Run& run, const std::string& log_path) const {
  return job(app_name(run.name), directory_labels_ ? directory_labels_(log_path) : Labels(), run, {});
}

std::optional<Job> Labeller::job_of_query(const Run& run, const Query& query) const {
  if (from_properties_.empty() && from_patterns_.empty()) return std::nullopt;
  Job own = job(run.job.app_name(), run.job.directory, run, query);
  return own == run.job ? std::nullopt : std::optional(std::move(own));
}

std::string Labeller::app_name(const std::string& run_name) const {
  std::string name = plain_text(run_name, kMaxRawNameBytes);
  for (const auto& [pattern, replacement] : rules_) RE2::GlobalReplace(&name, *pattern, replacement);
  return name.empty() ? "unnamed" : label_value(name);
}

Job Labeller::job(const std::string& app_name, const Labels& directory, const Run& run, const Query& query) const {
  Job job{.all = {{"app_name", app_name}}, .directory = directory};
  for (const auto& [label, key] : from_properties_) {
    std::string value = label_value(property(run, query, key).value_or(""));
    if (!value.empty()) job.all[label] = std::move(value);
  }
  for (const auto& [pattern, rule] : from_patterns_) {
    for (const std::string_view text : texts_to_match(rule.source, app_name, run, query)) {
      if (job.all.contains(rule.label)) break;
      std::string value = value_for_match(*pattern, rule.value, text);
      if (!value.empty()) job.all[rule.label] = std::move(value);
    }
  }
  job.all.insert(directory.begin(), directory.end());
  return job;
}

std::shared_ptr<const Labeller> standard_labeller() {
  static const auto kStandard = std::make_shared<const Labeller>(LabelOptions());
  return kStandard;
}

}  // namespace sparkwatch
