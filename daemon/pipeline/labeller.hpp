#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/job.hpp"
#include "model/query.hpp"

namespace re2 {
class RE2;
}

namespace sparkwatch {

// Replaces every match of an RE2 pattern. The replacement may use \1 to \9.
struct NameRule {
  std::string pattern;
  std::string replacement;
};

// They remove UUIDs, dates, times and run numbers.
std::vector<NameRule> standard_name_rules();

// Gives a label to the jobs whose name, user or queue matches an RE2 pattern as a whole.
struct LabelRule {
  enum class Source : uint8_t { app_name, user, queue };

  std::string label;
  Source source = Source::app_name;
  std::string pattern;
  std::string value;  // may use \0 to \9
};

struct LabelOptions {
  std::vector<NameRule> app_name_rules = standard_name_rules();  // applied in order
  std::map<std::string, std::string> from_properties;            // label name to Spark property
  std::vector<LabelRule> from_patterns;                          // for each label, the first that matches

  // The Spark properties that these read.
  [[nodiscard]] std::vector<std::string> properties() const;
};

// Why a configuration cannot use this, if it cannot.
std::optional<std::string> name_rule_problem(const NameRule& rule);
std::optional<std::string> label_name_problem(std::string_view name);

// Says which job a run belongs to.
class Labeller {
 public:
  using DirectoryLabels = std::function<Labels(const std::string& log_path)>;

  explicit Labeller(const LabelOptions& options, DirectoryLabels directory_labels = {});

  [[nodiscard]] Job job_of_run(const Run& run, const std::string& log_path) const;
  // Empty unless the query's own properties or user give it other labels than its run has, as on a shared server.
  [[nodiscard]] std::optional<Job> job_of_query(const Run& run, const Query& query) const;

 private:
  [[nodiscard]] std::string app_name(const std::string& run_name) const;
  [[nodiscard]] Job job(const std::string& app_name, const Labels& directory, const Run& run, const Query& query) const;

  std::vector<std::pair<std::shared_ptr<const re2::RE2>, std::string>> rules_;
  std::map<std::string, std::string> from_properties_;
  std::vector<std::pair<std::shared_ptr<const re2::RE2>, LabelRule>> from_patterns_;
  DirectoryLabels directory_labels_;
};

// With the standard rules and no labels.
std::shared_ptr<const Labeller> standard_labeller();

}  // namespace sparkwatch
