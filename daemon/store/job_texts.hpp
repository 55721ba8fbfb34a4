#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "compare/setting_diff.hpp"
#include "model/summary.hpp"
#include "model/task.hpp"

namespace sparkwatch {

class Database;

// The plans and settings of a job's runs. Most runs have the same, so each is stored once, under its hash, for as long
// as the latest run that has it.
class JobTexts {
 public:
  JobTexts(Database& database, int64_t job) : database_(database), job_(job) {}

  // The query's features and its executed outline. Returns their hash.
  uint64_t save_plan(const QuerySummary& query, Timestamp used_at);
  // `query` must have its shape.
  void load_plan(uint64_t hash, QuerySummary& query);
  void save_settings(uint64_t hash, const compare::SettingValues& settings, Timestamp used_at);
  compare::SettingValues load_settings(uint64_t hash);

 private:
  void save(uint64_t hash, const auto& items, Timestamp used_at);
  template <typename Item>
  std::vector<Item> load(uint64_t hash);

  Database& database_;
  int64_t job_;
};

}  // namespace sparkwatch
