#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

// A plan as a bag of facts, so that two runs can be compared. They hold only operator, column and table names.
namespace sparkwatch {

enum class PlanTopic : uint8_t { scan, columns, filter, join, shuffle, aggregate, window, other };

const char* name_of(PlanTopic topic);

// "join on `depot_id`: SortMergeJoin"
struct PlanFact {
  PlanTopic topic = PlanTopic::other;
  std::string table;                 // without dates or run numbers
  std::vector<std::string> columns;  // its keys, or the one column that it is about
  std::string form;                  // how it is done
  std::string table_name;            // as one run had it

  [[nodiscard]] auto subject() const { return std::tie(topic, table, columns); }
  bool operator<(const PlanFact& other) const {
    return subject() == other.subject() ? form < other.form : subject() < other.subject();
  }
};

// How often the plan has each fact. Over several runs, the most that one of them had.
using PlanOutline = std::map<PlanFact, int64_t>;

void merge_outlines(PlanOutline& whole, PlanOutline part);

}  // namespace sparkwatch
