#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "model/plan.hpp"
#include "plan/column_names.hpp"

// A plan as a bag of facts that two runs can be held against. They take only operator, column and table names.
namespace sparkwatch::compare {

enum class Topic : uint8_t { scan, columns, filter, join, shuffle, aggregate, window, other };

const char* name_of(Topic topic);

// "join on `depot_id`: SortMergeJoin"
struct Fact {
  Topic topic = Topic::other;
  std::string table;                 // without run marks
  std::vector<std::string> columns;  // its keys, or the one column that it is about
  std::string form;                  // how it is done
  std::string table_name;            // as one run had it

  [[nodiscard]] auto subject() const { return std::tie(topic, table, columns); }
  bool operator<(const Fact& other) const {
    return subject() == other.subject() ? form < other.form : subject() < other.subject();
  }
};

// How often the plan has each fact. Over several runs, the most that one of them had.
using Outline = std::map<Fact, int64_t>;

Outline outline_of(const Plan& initial_plan, const ColumnNames& names);

// With the join strategies that adaptive execution settled on. What else it does to a plan can depend on which stage
// happened to end first.
Outline with_final_joins(Outline planned, const Plan& initial_plan, const ColumnNames& names, const Plan& final_plan);

void merge_outlines(Outline& whole, Outline part);

}  // namespace sparkwatch::compare
