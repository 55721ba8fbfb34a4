#include "exporters/alerts/alert_json.hpp"

#include <boost/json/parse.hpp>

#include "api/json_writer.hpp"
#include "text/time_text.hpp"

namespace sparkwatch {
namespace {

using Value = boost::json::value;

// Hashes are stored signed, as in the tables.
int64_t as_signed(uint64_t hash) { return static_cast<int64_t>(hash); }
uint64_t read_hash(const Value& value) { return static_cast<uint64_t>(value.as_int64()); }

void write_labels(JsonWriter& json, std::string_view name, const Labels& labels) {
  json.key(name).begin_object();
  for (const auto& [key, value] : labels) json.key(key).value(value);
  json.end_object();
}

Labels read_labels(const Value& object) {
  Labels labels;
  for (const auto& label : object.as_object()) labels.emplace(label.key_c_str(), label.value().as_string().c_str());
  return labels;
}

void begin_notice(JsonWriter& json, const Notice& notice) {
  json.begin_object();
  write_labels(json, "labels", notice.labels);
  write_labels(json, "annotations", notice.annotations);
}

JsonWriter begin_stored(const Notice& notice) {
  JsonWriter json;
  begin_notice(json, notice);
  json.member("starts_at", notice.starts_at)
      .member("ends_at", notice.ends_at)
      .member("ending", static_cast<int>(notice.ending));
  return json;
}

Notice read_notice(const Value& stored) {
  return {.labels = read_labels(stored.at("labels")),
          .annotations = read_labels(stored.at("annotations")),
          .starts_at = stored.at("starts_at").as_int64(),
          .ends_at = stored.at("ends_at").as_int64(),
          .ending = static_cast<Notice::Ending>(stored.at("ending").as_int64())};
}

// A map is a list of pairs, since its keys are numbers.
template <typename Map, typename Write>
void write_pairs(JsonWriter& json, const Map& map, Write write) {
  json.begin_array();
  for (const auto& [key, value] : map) {
    write(json.begin_array().value(static_cast<int64_t>(key)), value);
    json.end_array();
  }
  json.end_array();
}

template <typename Key, typename Read>
auto read_pairs(const Value& pairs, Read read) {
  std::map<Key, decltype(read(pairs))> map;
  for (const Value& pair : pairs.as_array()) map.emplace(static_cast<Key>(pair.at(0).as_int64()), read(pair.at(1)));
  return map;
}

template <typename Key>
void write_amounts(JsonWriter& json, const std::map<Key, double>& amounts) {
  write_pairs(json, amounts, [](JsonWriter& into, double amount) { into.value(amount); });
}

template <typename Key>
std::map<Key, double> read_amounts(const Value& pairs) {
  return read_pairs<Key>(pairs, [](const Value& amount) { return amount.to_number<double>(); });
}

void write_run_cost(JsonWriter& json, const RunCost& cost) {
  json.begin_object().member("latest_at", cost.latest_at).member("ended", cost.ended);
  write_amounts(json.member("core_seconds", cost.core_seconds).key("lost"), cost.lost_core_seconds);
  json.end_object();
}

RunCost read_run_cost(const Value& stored) {
  return {.latest_at = stored.at("latest_at").as_int64(),
          .ended = stored.at("ended").as_bool(),
          .core_seconds = stored.at("core_seconds").to_number<double>(),
          .lost_core_seconds = read_amounts<uint64_t>(stored.at("lost"))};
}

}  // namespace

std::string alertmanager_json(std::span<const Notice> notices) {
  JsonWriter json;
  json.begin_array();
  for (const Notice& notice : notices) {
    begin_notice(json, notice);
    json.member("startsAt", format_time(notice.starts_at)).member("endsAt", format_time(notice.ends_at));
    for (const char* link : {"sparkwatch_url", "history_query_url", "history_stage_url"}) {
      if (!notice.annotations.contains(link)) continue;
      json.member("generatorURL", notice.annotations.at(link));
      break;
    }
    json.end_object();
  }
  return json.end_array().take();
}

std::string stored_json(const Alert& alert) {
  JsonWriter json = begin_stored(alert.notice);
  write_labels(json, "job", alert.job.all);
  write_labels(json, "directory", alert.job.directory);
  json.key("support").begin_array();
  for (const Support& support : alert.support) {
    json.value(std::vector{as_signed(support.finding), as_signed(support.run_key), support.observed_at,
                           as_signed(support.silent_stage)});
  }
  return json.end_array()
      .member("kind", alert.kind)
      .member("severity", name_of(alert.severity))
      .member("subject", as_signed(alert.subject))
      .member("occurrence", as_signed(alert.occurrence))
      .member("observed_at", alert.observed_at)
      .member("cleared_at", alert.cleared_at)
      .member("period_ms", alert.period_ms)
      .member("capped", alert.capped)
      .member("stands_for", alert.stands_for)
      .end_object()
      .take();
}

std::string stored_json(const Delivery& delivery) {
  return begin_stored(delivery.notice)
      .member("owed", delivery.owed)
      .member("held_until", delivery.held_until)
      .end_object()
      .take();
}

std::string stored_json(const DailyCosts& costs) {
  JsonWriter json;
  write_amounts(json.begin_object().key("allocated"), costs.allocated);
  write_pairs(json.key("lost"), costs.lost, write_amounts<int64_t>);
  write_pairs(json.key("counted"), costs.counted, write_run_cost);
  return json.member("updated_at", costs.updated_at).end_object().take();
}

std::string stored_json(const KnownProblem& problem) {
  JsonWriter json;
  return json.begin_object()
      .member("notified_at", problem.notified_at)
      .member("seen_at", problem.seen_at)
      .member("subject", as_signed(problem.subject))
      .member("finding", as_signed(problem.finding))
      .member("severity", name_of(problem.severity))
      .member("lost_seconds", problem.lost_seconds)
      .member("lost_core_seconds", problem.lost_core_seconds)
      .end_object()
      .take();
}

KnownProblem read_known_problem(const std::string& json) {
  const Value stored = boost::json::parse(json);
  return {.notified_at = stored.at("notified_at").as_int64(),
          .seen_at = stored.at("seen_at").as_int64(),
          .subject = read_hash(stored.at("subject")),
          .finding = read_hash(stored.at("finding")),
          .severity = severity_named(stored.at("severity").as_string().c_str()).value(),
          .lost_seconds = stored.at("lost_seconds").to_number<double>(),
          .lost_core_seconds = stored.at("lost_core_seconds").to_number<double>()};
}

DailyCosts read_costs(const std::string& json) {
  const Value stored = boost::json::parse(json);
  return {.allocated = read_amounts<int64_t>(stored.at("allocated")),
          .lost = read_pairs<uint64_t>(stored.at("lost"), read_amounts<int64_t>),
          .counted = read_pairs<uint64_t>(stored.at("counted"), read_run_cost),
          .updated_at = stored.at("updated_at").as_int64()};
}

Alert read_alert(const std::string& json) {
  const Value stored = boost::json::parse(json);
  Alert alert{.notice = read_notice(stored),
              .job = {read_labels(stored.at("job")), read_labels(stored.at("directory"))},
              .kind = stored.at("kind").as_string().c_str(),
              .severity = severity_named(stored.at("severity").as_string().c_str()).value(),
              .subject = read_hash(stored.at("subject")),
              .occurrence = read_hash(stored.at("occurrence")),
              .observed_at = stored.at("observed_at").as_int64(),
              .cleared_at = stored.at("cleared_at").as_int64(),
              .period_ms = stored.at("period_ms").as_int64(),
              .capped = stored.at("capped").as_bool(),
              .stands_for = stored.at("stands_for").as_int64()};
  for (const Value& support : stored.at("support").as_array()) {
    const uint64_t silent_stage = support.as_array().size() > 3 ? read_hash(support.at(3)) : 0;  // schema 1 has none
    alert.support.push_back(
        {read_hash(support.at(0)), read_hash(support.at(1)), support.at(2).as_int64(), silent_stage});
  }
  return alert;
}

Delivery read_delivery(const std::string& json) {
  const Value stored = boost::json::parse(json);
  return {.notice = read_notice(stored),
          .owed = stored.at("owed").as_bool(),
          .held_until = stored.at("held_until").as_int64()};
}

}  // namespace sparkwatch
