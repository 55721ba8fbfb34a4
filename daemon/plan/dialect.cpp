#include "plan/dialect.hpp"

#include <algorithm>
#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <vector>

#include "model/text.hpp"
#include "plan/dialects/apache_spark.hpp"
#include "plan/dialects/comet.hpp"
#include "plan/dialects/delta_lake.hpp"
#include "plan/dialects/gluten.hpp"
#include "plan/dialects/iceberg.hpp"
#include "plan/dialects/photon.hpp"
#include "plan/dialects/rapids.hpp"
#include "plan/expressions.hpp"

namespace sparkwatch {
namespace {

constexpr std::array kEngines{&dialects::photon::kEngine, &dialects::comet::kEngine, &dialects::rapids::kEngine,
                              &dialects::gluten::kEngine};
constexpr std::array kFormats{&dialects::iceberg::kFormat, &dialects::delta_lake::kFormat};

template <typename Value>
using ByName = boost::unordered_flat_map<std::string_view, Value, std::hash<std::string_view>>;

bool contains_any(std::string_view text, std::span<const std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(text, part); });
}

// One map serves all, since engines also add metrics to operators that carry none of their signs.
const ByName<Meaning>& meanings() {
  static const ByName<Meaning> kMeanings = [] {
    ByName<Meaning> all;
    const auto add = [&](const Vocabulary& vocabulary) {
      for (const auto& [name, meaning] : vocabulary.metrics) all.emplace(name, meaning);
    };
    add(dialects::apache_spark::kVocabulary);
    for (const Engine* engine : kEngines) add(engine->vocabulary);
    for (const TableFormat* format : kFormats) add(format->vocabulary);
    return all;
  }();
  return kMeanings;
}

// Spark 2 appends a legend: "spill size total (min, med, max)".
std::string_view without_legend(std::string_view metric) {
  return metric.ends_with(')') ? metric.substr(0, std::min(metric.find(" total (min"), metric.find(" (min"))) : metric;
}

Role role_in(const Vocabulary& vocabulary, std::string_view word) {
  const auto found =
      std::ranges::find_if(vocabulary.operators, [&](const OperatorName& each) { return contains(word, each.part); });
  return found == vocabulary.operators.end() ? Role::other : found->role;
}

void look_up_operator(Node& node) {
  const std::string_view word = leading_word(node.name);
  if (word == "Execute") {
    node.role = contains_any(node.name, dialects::apache_spark::kWriteCommands) ? Role::write : Role::other;
    return;
  }
  node.role = node.name.starts_with("Scan In-memory") ? Role::cache_scan : Role::other;
  const auto* engine =
      std::ranges::find_if(kEngines, [&](const Engine* each) { return contains_any(word, each->signs); });
  if (engine != kEngines.end()) {
    node.engine = static_cast<uint8_t>(engine - kEngines.begin() + 1);
    node.role = role_in((*engine)->vocabulary, word);
  }
  if (node.role == Role::other) node.role = role_in(dialects::apache_spark::kVocabulary, word);
}

}  // namespace

void look_up_names(Plan& plan) {
  const ByName<Meaning>& known = meanings();
  ByName<const Node*> firsts;
  for (Node& node : plan.nodes) {
    const auto [entry, is_first] = firsts.try_emplace(node.name, &node);
    if (is_first) look_up_operator(node);
    node.role = entry->second->role;
    node.engine = entry->second->engine;
    for (Metric& metric : node.metrics) {
      if (const auto found = known.find(without_legend(metric.name)); found != known.end())
        metric.meaning = found->second;
    }
  }
}

const Engine* engine_of(const Node& node) { return node.engine == 0 ? nullptr : kEngines.at(node.engine - 1U); }

const TableFormat* table_format_of(const Node& node) {
  const auto* found =
      std::ranges::find_if(kFormats, [&](const TableFormat* format) { return contains_any(node.text, format->signs); });
  return found == kFormats.end() ? nullptr : *found;
}

bool reads_only_table_log(const Plan& plan) {
  bool reads_log = false;
  for (const Node& node : plan.nodes) {
    if (node.role != Role::scan) continue;
    reads_log = std::ranges::any_of(
        kFormats, [&](const TableFormat* format) { return contains_any(node.text, format->log_signs); });
    if (!reads_log) break;
  }
  return reads_log;
}

std::span<const std::string_view> row_count_names() {
  static const std::vector<std::string_view> kNames = [] {
    std::vector<std::string_view> names;
    for (const auto& [name, meaning] : meanings()) {
      if (meaning == Meaning::rows) names.push_back(name);
    }
    return names;
  }();
  return kNames;
}

bool reports_native_memory_shortage(std::string_view message) {
  return std::ranges::any_of(
      kEngines, [&](const Engine* engine) { return contains_any(message, engine->out_of_memory_messages); });
}

std::string_view gpu_memory_advice() { return dialects::rapids::kOutOfMemoryAdvice; }

}  // namespace sparkwatch
