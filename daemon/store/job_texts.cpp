#include "store/job_texts.hpp"

#include <algorithm>
#include <cstdlib>

#include "model/hash.hpp"
#include "store/database.hpp"

namespace sparkwatch {
namespace {

// Before a fact's columns: its topic, table, form, table name, count and number of columns.
constexpr size_t kFactItems = 6;

int64_t number_in(const std::string& item) { return std::strtoll(item.c_str(), nullptr, 10); }

}  // namespace

void JobTexts::save(uint64_t hash, const auto& items, Timestamp used_at) {
  database_.execute(
      "INSERT INTO job_texts VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET used_at = max(used_at, ?3)", job_, hash,
      used_at, items);
}

template <typename Item>
std::vector<Item> JobTexts::load(uint64_t hash) {
  std::vector<Item> items;
  read_row(*database_.query("SELECT items FROM job_texts WHERE job = ? AND hash = ?", job_, hash), items);
  return items;
}

uint64_t JobTexts::save_plan(const QuerySummary& query, Timestamp used_at) {
  std::vector<uint32_t> features;
  features.reserve(query.features.size());
  for (const uint64_t feature : query.features) features.push_back(feature >> 32U);  // which keeps them sorted
  save(stable_hash(query.shape), features, used_at);

  std::vector<std::string> items;
  for (const auto& [fact, count] : query.executed) {
    items.insert(items.end(), {std::to_string(static_cast<int>(fact.topic)), fact.table, fact.form, fact.table_name,
                               std::to_string(count), std::to_string(fact.columns.size())});
    items.insert(items.end(), fact.columns.begin(), fact.columns.end());
  }
  const uint64_t hash = stable_hash("plan" + list_text(items));
  save(hash, items, used_at);
  return hash;
}

void JobTexts::load_plan(uint64_t hash, QuerySummary& query) {
  query.features = load<uint64_t>(stable_hash(query.shape));
  const auto items = load<std::string>(hash);
  for (size_t at = 0; at + kFactItems <= items.size();) {
    const auto topic = std::clamp<int64_t>(number_in(items[at]), 0, static_cast<int64_t>(PlanTopic::other));
    PlanFact fact{.topic = static_cast<PlanTopic>(topic),
                  .table = items[at + 1],
                  .form = items[at + 2],
                  .table_name = items[at + 3]};
    const int64_t count = number_in(items[at + 4]);
    int64_t columns = number_in(items[at + kFactItems - 1]);
    for (at += kFactItems; columns > 0 && at < items.size(); --columns) fact.columns.push_back(items[at++]);
    if (!fact.table.empty()) query.tables.insert(fact.table);
    query.executed.emplace(std::move(fact), count);
  }
}

void JobTexts::save_settings(uint64_t hash, const compare::SettingValues& settings, Timestamp used_at) {
  std::vector<std::string> items;
  for (const auto& [name, values] : settings) {
    for (const std::string& value : values) items.insert(items.end(), {name, value});
  }
  save(hash, items, used_at);
}

compare::SettingValues JobTexts::load_settings(uint64_t hash) {
  compare::SettingValues settings;
  const auto items = load<std::string>(hash);
  for (size_t at = 0; at + 1 < items.size(); at += 2) settings[items[at]].insert(items[at + 1]);
  return settings;
}

}  // namespace sparkwatch
