#include "exporters/metrics/tally.hpp"

#include <algorithm>
#include <cctype>

#include "model/hash.hpp"
#include "model/statistics.hpp"
#include "model/units.hpp"
#include "plan/node_figures.hpp"
#include "plan/operators.hpp"

namespace sparkwatch {
namespace {

constexpr size_t kMaxOperators = 50;
constexpr size_t kMaxOperatorBytes = 64;

// Vendors put all sorts after a node's class name, so it is cut where it stops being words.
std::string_view operator_label(const Node& node) {
  const std::string_view name = operator_name(node).substr(0, kMaxOperatorBytes);
  const auto in_words = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == ' '; };
  const std::string_view words(name.begin(), std::find_if_not(name.begin(), name.end(), in_words));
  return words.substr(0, words.find_last_not_of(' ') + 1);
}

// A counter must never fall, and Spark reports -1 for "not set".
double amount(std::optional<int64_t> figure) { return static_cast<double>(std::max<int64_t>(figure.value_or(0), 0)); }

}  // namespace

void Tally::add_query(uint64_t run_key, const Run& run, const Query& query) {
  for (const Node& node : query.plan.nodes) {
    if (node.is_copy) continue;
    const Operator figures{amount(own_rows(node)), amount(own_spill_bytes(node)),
                           amount(own_time_ms(node)) / kSecondMs};
    if (figures.rows + figures.spill_bytes + figures.seconds > 0) add_operator(operator_label(node), figures);
  }
  const auto& batch = query.batch;
  add_run({.key = batch ? stable_hash(batch->stream_id, run_key + static_cast<uint64_t>(batch->number)) : run_key,
           .started_at = batch ? query.started_at : run.started_at,
           .latest_at = query.latest_event_at,
           .worst = measure(query)});
}

void Tally::add_stage(const StageSummary& stage) {
  memory_spill_bytes += amount(stage.volume.memory_spill_bytes);
  disk_spill_bytes += amount(stage.volume.disk_spill_bytes);
}

void Tally::add_finding(const FindingClass& which, const Findings& more) {
  Findings& sum = findings[which];
  sum = {sum.count + more.count, std::max(sum.latest_at, more.latest_at)};
}

void Tally::add_stream(const std::string& label, const Stream& stream) {
  constexpr size_t kMaxStreams = 50;
  const auto [known, is_new] = streams.try_emplace(label, stream);
  if (stream.reported_at >= known->second.reported_at) known->second = stream;
  if (streams.size() <= kMaxStreams) return;
  streams.erase(std::ranges::min_element(
      streams, {}, [](const auto& each) { return std::pair(each.second.active, each.second.reported_at); }));
}

void Tally::add(const Tally& other) {
  for (const auto& [which, more] : other.findings) add_finding(which, more);
  for (const auto& [kind, seconds] : other.lost_seconds) lost_seconds[kind] += seconds;
  for (const auto& [kind, seconds] : other.lost_core_seconds) lost_core_seconds[kind] += seconds;
  for (const auto& [status, count] : other.runs) runs[status] += count;
  std::ranges::transform(core_ms, other.core_ms, core_ms.begin(), saturating_add);
  latest_completed = std::max(latest_completed, other.latest_completed);
  for (const auto& [label, stream] : other.streams) add_stream(label, stream);
  for (const auto& [name, more] : other.operators) add_operator(name, more);
  memory_spill_bytes += other.memory_spill_bytes;
  disk_spill_bytes += other.disk_spill_bytes;
  if (other.latest_run) add_run(*other.latest_run);
  live |= other.live;
}

void Tally::add_operator(std::string_view name, const Operator& more) {
  auto entry = operators.find(name);
  if (entry == operators.end()) {
    entry =
        operators.try_emplace(std::string(operators.size() < kMaxOperators && !name.empty() ? name : "other")).first;
  }
  entry->second.rows += more.rows;
  entry->second.spill_bytes += more.spill_bytes;
  entry->second.seconds += more.seconds;
}

void Tally::add_run(const LatestRun& run_key) {
  if (latest_run && latest_run->key == run_key.key) {
    Measures& worst = latest_run->worst;
    worst = {std::max(worst.task_time_skew, run_key.worst.task_time_skew),
             std::max(worst.task_bytes_skew, run_key.worst.task_bytes_skew),
             std::max(worst.fanout, run_key.worst.fanout)};
    latest_run->latest_at = std::max(latest_run->latest_at, run_key.latest_at);
  } else if (!latest_run || run_key.started_at >= latest_run->started_at) {
    latest_run = run_key;
  }
}

}  // namespace sparkwatch
