#include "report/fleet_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <set>
#include <utility>
#include <vector>

#include "model/statistics.hpp"
#include "model/units.hpp"
#include "text/markdown.hpp"
#include "text/table.hpp"
#include "text/time_text.hpp"

namespace sparkwatch {
namespace {

using Cells = std::vector<std::string>;

constexpr size_t kMostJobsDescribed = 10;

std::string core_hours(double core_ms) {
  constexpr double kWholeFrom = 100;
  const double hours = core_ms / kHourMs;
  return hours >= kWholeFrom ? format_count(std::llround(hours)) : fmt::format("{:.{}f}", hours, hours < 1 ? 2 : 1);
}

std::string core_hours(int64_t core_ms) { return core_hours(static_cast<double>(core_ms)); }

std::string money(std::optional<double> amount) { return amount ? fmt::format("{:.2f}", *amount) : ""; }

std::string job_title(const Job& job) {
  Cells labels;
  for (const auto& [name, value] : job.all) {
    if (name != "app_name") labels.push_back(fmt::format("{}={}", name, value));
  }
  return labels.empty() ? job.app_name() : fmt::format("{} ({})", job.app_name(), fmt::join(labels, ", "));
}

// The columns that jobs and teams share.
class RankTable {
 public:
  RankTable(std::string heading, const Fleet& fleet, const std::string& currency)
      : in_money_(fleet.totals.cost.has_value()) {
    table.columns = {{std::move(heading)}, {"Runs", true}, {"Failed", true},     {"Slow", true},
                     {"Core-h", true},     {"Busy", true}, {"Recoverable", true}};
    if (in_money_) table.columns.insert(table.columns.end(), {{currency, true}, {"To save", true}});
    table.columns.push_back({"Top fix"});
  }

  void add(std::string name, const FleetTotals& totals, std::string fix) {
    Cells& row = table.rows.emplace_back(
        Cells{std::move(name), format_count(totals.runs), format_count(totals.failed_runs),
              format_count(totals.regressions), core_hours(totals.allocated_core_ms),
              format_percent(ratio(totals.busy_core_ms, totals.allocated_core_ms)), core_hours(totals.lost_core_ms)});
    if (in_money_) row.insert(row.end(), {money(totals.cost), money(totals.lost_cost)});
    row.push_back(std::move(fix));
  }

  Table table;

 private:
  bool in_money_;
};

std::vector<Table> tables_of(const Fleet& fleet, const std::string& currency) {
  RankTable teams(fleet.team_label, fleet, currency);
  for (const auto& [name, jobs, totals, fix] : fleet.teams) {
    teams.add(name.empty() ? "(none)" : name, totals, fix ? fix->finding.kind + " in " + fix->app_name : "");
  }
  RankTable jobs("Job", fleet, currency);
  for (const FleetJob& job : fleet.jobs) {
    jobs.add(job_title(job.job), job.totals, job.top_fix ? job.top_fix->finding.kind : "");
  }
  std::vector<Table> tables{std::move(jobs.table), std::move(teams.table)};
  std::erase_if(tables, [](const Table& table) { return table.rows.empty(); });
  return tables;
}

std::string sizing_text(const compare::Sizing& sizing) {
  std::string text = fmt::format("{}, {} busy over the last {}", counted(sizing.cores, "core"),
                                 format_percent(sizing.busy_share), counted(sizing.runs, "good run"));
  if (sizing.enough_cores < sizing.cores) {
    text += fmt::format("; {} would take about as long, on {} of the core time", format_count(sizing.enough_cores),
                        format_percent(sizing.core_time_factor));
  }
  if (sizing.peak_heap_bytes > 0 && sizing.executor_heap_bytes > 0) {
    text += fmt::format("; the heap was seen at {} of {}", format_bytes(sizing.peak_heap_bytes),
                        format_bytes(sizing.executor_heap_bytes));
  }
  return text;
}

std::string growth_text(const compare::Growth& growth) {
  return fmt::format("from {} to {} in {}{}", format_duration(growth.before_ms), format_duration(growth.after_ms),
                     counted(growth.days, "day"),
                     growth.input_factor ? fmt::format(", with {} the input", format_ratio(*growth.input_factor)) : "");
}

// Each with its label. A job that is not among the costliest is described only if it has become slower.
std::vector<std::pair<std::string, std::string>> remarks_on(const FleetJob& job, bool is_costly) {
  std::vector<std::pair<std::string, std::string>> remarks;
  if (const auto& fix = job.top_fix; fix && is_costly) {
    remarks.emplace_back("problem",
                         fmt::format("{} ({} core-hours in {})", fix->finding.summary,
                                     core_hours(fix->lost_core_seconds * kSecondMs), counted(fix->runs, "run")));
    if (!fix->finding.advice.empty()) remarks.emplace_back("fix", fix->finding.advice.front().text);
  }
  if (job.sizing && is_costly) remarks.emplace_back("size", sizing_text(*job.sizing));
  if (job.growth) remarks.emplace_back("trend", growth_text(*job.growth));
  if (const auto& slow = job.last_regression) {
    remarks.emplace_back("slow", fmt::format("{}: {}", format_day(slow->observed_at), slow->summary));
    for (const std::string& note : slow->notes) remarks.emplace_back("why", note);
  }
  return remarks;
}

std::string fleet_verdict(const Fleet& fleet, const std::string& currency) {
  const FleetTotals& totals = fleet.totals;
  const auto amount = [&](int64_t core_ms, std::optional<double> cost) {
    return core_hours(core_ms) + " core-hours" + (cost ? fmt::format(" ({} {})", money(cost), currency) : "");
  };
  if (totals.runs == 0) return "No runs.";
  return fmt::format("{} of {} held {}. Their fixes would free {}.", counted(totals.runs, "run"),
                     counted(fleet.job_count, "job"), amount(totals.allocated_core_ms, totals.cost),
                     amount(totals.lost_core_ms, totals.lost_cost));
}

}  // namespace

std::string fleet_text(const Fleet& fleet, const std::string& currency, const Terminal& terminal) {
  constexpr size_t kIndent = 11;
  std::string text;
  for (const Table& table : tables_of(fleet, currency)) text += table.text(terminal) + "\n";
  for (size_t rank = 0; const FleetJob& job : fleet.jobs) {
    const auto remarks = remarks_on(job, rank++ < kMostJobsDescribed);
    if (remarks.empty()) continue;
    text += terminal.paint(Colour::bold, printable(job_title(job.job))) + "\n";
    for (const auto& [label, remark] : remarks) {
      text += terminal.paint(Colour::faint, fmt::format("  {:<{}}", label, kIndent - 2)) +
              wrapped(printable(remark), terminal.width, kIndent) + "\n";
    }
    text += "\n";
  }
  return text + printable(fleet_verdict(fleet, currency)) + "\n";
}

std::string fleet_markdown(const Fleet& fleet, const std::string& currency, int64_t unread_inputs) {
  constexpr size_t kMostRows = 25;
  std::string text = "## sparkwatch: " + markdown_escaped(fleet_verdict(fleet, currency)) + "\n";
  if (unread_inputs > 0)
    text += fmt::format("\n**Incomplete:** {} could not be read.\n", counted(unread_inputs, "input"));
  for (Table& table : tables_of(fleet, currency)) {
    const size_t rows = table.rows.size();
    table.rows.resize(std::min(rows, kMostRows));
    text += "\n" + table.markdown();
    if (rows > kMostRows) text += fmt::format("\nThese are the first {} of {}.\n", kMostRows, rows);
  }
  for (size_t rank = 0; const FleetJob& job : fleet.jobs) {
    if (rank == kMostRows) break;
    const auto remarks = remarks_on(job, rank++ < kMostJobsDescribed);
    if (!remarks.empty()) text += fmt::format("\n### {}\n\n", markdown_escaped(job_title(job.job)));
    for (const auto& [label, remark] : remarks) text += fmt::format("- **{}**: {}\n", label, markdown_sentence(remark));
  }
  return first_lines(std::move(text), kCommentBytes);
}

std::string fleet_csv(const Fleet& fleet) {
  std::set<std::string> labels;
  for (const FleetJob& job : fleet.jobs) {
    for (const auto& [name, value] : job.job.all) labels.insert(name);
  }
  labels.erase("app_name");
  Table table;
  for (const char* heading : {"app_name", "runs", "failed_runs", "regressions", "usual_seconds", "allocated_core_hours",
                              "busy_core_hours", "lost_core_hours", "cost", "lost_cost", "cores", "enough_cores",
                              "trend", "top_fix_kind", "top_fix_core_hours", "top_fix_summary", "top_fix_advice"}) {
    table.columns.push_back({heading});
  }
  for (const std::string& label : labels) table.columns.push_back({"label_" + label});
  const auto in_units = [](auto ms, int64_t unit_ms) {
    return fmt::format("{:.3f}", static_cast<double>(ms) / static_cast<double>(unit_ms));
  };
  for (const FleetJob& job : fleet.jobs) {
    const FleetTotals& totals = job.totals;
    const auto& fix = job.top_fix;
    Cells& row = table.rows.emplace_back(Cells{
        job.job.app_name(), std::to_string(totals.runs), std::to_string(totals.failed_runs),
        std::to_string(totals.regressions), job.usual_ms ? in_units(*job.usual_ms, kSecondMs) : "",
        in_units(totals.allocated_core_ms, kHourMs), in_units(totals.busy_core_ms, kHourMs),
        in_units(totals.lost_core_ms, kHourMs), money(totals.cost), money(totals.lost_cost),
        job.sizing ? std::to_string(job.sizing->cores) : "", job.sizing ? std::to_string(job.sizing->enough_cores) : "",
        job.growth ? growth_text(*job.growth) : "", fix ? fix->finding.kind : "",
        fix ? in_units(fix->lost_core_seconds * kSecondMs, kHourMs) : "", fix ? fix->finding.summary : "",
        fix && !fix->finding.advice.empty() ? fix->finding.advice.front().text : ""});
    for (const std::string& label : labels) row.push_back(job.job.all.contains(label) ? job.job.all.at(label) : "");
  }
  return table.csv();
}

}  // namespace sparkwatch
