#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "model/task.hpp"

namespace sparkwatch {

enum class Severity : uint8_t { info, warning, critical };

const char* name_of(Severity severity);
std::optional<Severity> severity_named(std::string_view name);

// A measurement or a piece of the plan behind a finding. Text can hold whole expressions and paths.
struct Evidence {
  std::string name;
  std::variant<int64_t, double, bool, std::string> value;
};

// The evidence that holds the masked message of an error.
constexpr std::string_view kErrorMessageEvidence = "message";

constexpr std::string_view kRunFailed = "run_failed";

// What a finding is about.
enum class Scope : uint8_t { stage, query, run, job };

// The things that a finding names. They may be sent to other systems.
struct Subjects {
  std::vector<std::string> tables;
  std::vector<std::string> columns;
  std::string host;  // only if the whole host is to blame
  std::string executor;
  std::string stream;  // its name, if it has one
};

// A Spark setting and the value to give it.
struct ProposedSetting {
  std::string key;
  std::string value;
};

// One thing to do, and the settings that it changes.
struct Advice {
  Advice(std::string sentence = {}, std::vector<ProposedSetting> changes = {})
      : text(std::move(sentence)), settings(std::move(changes)) {}

  std::string text;
  std::vector<ProposedSetting> settings;
};

// `summary`, `caption`, `notes` and `advice` take only operator, column and table names from the plan, so they may be
// sent to other systems. `evidence` may not.
struct Finding {
  std::string id;  // the same on every read of the same log
  std::string kind;
  std::string cause;  // empty for kinds that have none
  Scope scope = Scope::query;
  Severity severity = Severity::info;
  bool provisional = false;  // its stage is still running, so it may be withdrawn

  std::optional<int64_t> execution_id;
  std::vector<int32_t> stage_ids;
  int32_t stage_attempt = 0;  // of the first stage
  std::optional<int32_t> node_id;
  std::string node;
  int64_t node_anchor = 0;    // finds the node again in a later plan, where its id may differ
  Timestamp observed_at = 0;  // when its stage completed
  std::string app_name;
  std::string user;
  std::string shape;  // of its query
  Subjects subjects;

  std::string summary;  // stands alone
  std::string caption;  // a few words to print under the marked node
  std::vector<std::string> notes;
  size_t notes_on_effects = 0;  // how many of the notes, at their end, quote its effects
  std::vector<Advice> advice;
  std::vector<Evidence> evidence;
  std::optional<double> lost_seconds;  // how much sooner its query, or for a finding about a run the run, would end
  std::optional<double> lost_core_seconds;  // the allocated core time that its fix would free
  // What it would save together with the findings that pay only with it. `lost_seconds` is its share of that.
  std::optional<double> joint_lost_seconds;
  std::string paid_with;    // the id of the finding that notifies for that group, if it is another
  bool intended = false;    // the job most likely means to do this, so it notifies nobody
  bool is_over = false;     // it lasted a while and has passed, so its alert resolves
  bool is_failure = false;  // of its query, which `run_failed` tells again if the run ends there
  int64_t occurrences = 1;  // within its run
  std::string caused_by;    // the id of its root, if it is an effect
  std::string accepted;     // the reason, if the configuration accepts it or its root
};

struct FindingTally {
  std::array<int64_t, 3> by_severity{};
  int64_t accepted = 0;  // these count under no severity

  [[nodiscard]] int64_t exactly(Severity severity) const { return by_severity.at(static_cast<size_t>(severity)); }
  [[nodiscard]] int64_t at_least(Severity severity) const;
  FindingTally& operator+=(const FindingTally& other);
};

// The order of every report: by time lost, then by severity.
bool more_costly(const Finding& left, const Finding& right);

}  // namespace sparkwatch
