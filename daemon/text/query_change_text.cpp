#include "text/query_change_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "model/statistics.hpp"
#include "model/text.hpp"
#include "text/finding_text.hpp"

namespace sparkwatch::compare {
namespace {

std::string amount_text(Unit unit, int64_t amount) {
  if (unit == Unit::ms) return format_duration(amount);
  return unit == Unit::bytes ? format_bytes(amount) : format_count(amount);
}

// Marked as in a diff: + added, - removed, ~ changed.
std::string diff_line(std::string_view subject, const std::optional<std::string>& before,
                      const std::optional<std::string>& after, std::string_view suffix, const Terminal& terminal) {
  const char* sign = !before ? "+" : !after ? "-" : "~";
  const std::string forms = before && after ? *before + " -> " + *after : before ? *before : after.value_or("");
  const std::string text = printable(fmt::format("{}: {}{}", subject, forms, suffix));
  return fmt::format("  {} {}\n", terminal.paint(Colour::blue, sign), wrapped(text, terminal.width, 4));
}

std::string plan_lines(const std::vector<PlanChange>& changes, const Terminal& terminal) {
  constexpr size_t kMostShown = 20;
  std::string text;
  for (const PlanChange& change : std::span(changes).first(std::min(changes.size(), kMostShown))) {
    const std::string times = change.count > 1 ? fmt::format(" ({} times)", format_count(change.count)) : "";
    text += diff_line(change.subject, change.before, change.after, times, terminal);
  }
  if (changes.size() > kMostShown) text += "    and " + counted(changes.size() - kMostShown, "more change") + "\n";
  return text;
}

std::string outcome_of(const QueryProfile& query) {
  if (query.completed.runs() == 0) return query.failed_runs > 0 ? "failed" : "no end";
  return query.failed_runs > 0 ? format_count(query.failed_runs) + " failed" : "completed";
}

std::string figure_lines(const QueryChange& query, const Terminal& terminal) {
  const QueryProfile& before = *query.before;
  const QueryProfile& after = *query.after;
  std::string text;
  const bool both_completed = before.completed.runs() > 0 && after.completed.runs() > 0;
  if (!both_completed || before.failed_runs + after.failed_runs > 0) {
    text += change_row("outcome", outcome_of(before), outcome_of(after));
  }
  if (before.runs() + after.runs() > 2) {
    text += change_row("runs", format_count(before.runs()), format_count(after.runs()),
                       terminal.paint(Colour::faint, "figures are for the mean run"));
  }
  for (const MeasureInfo& info : kMeasures) {
    // A run that stopped early is no gain, and no measure of the other.
    const auto trend = both_completed ? std::optional(query.trend(info)) : std::nullopt;
    if (info.measure != Measure::time && trend.value_or(Trend::level) == Trend::level) continue;
    text += figure_row(info, before.workload().mean(info.measure).value_or(0),
                       after.workload().mean(info.measure).value_or(0), trend, terminal);
  }
  return text;
}

std::string place_of(const QueryChange& query) {
  const auto number = [](const QueryProfile& side) { return side.execution_id ? side.execution_id : side.job_id; };
  const QueryProfile& latest = query.latest();
  if (!number(latest)) return "no job";
  std::string place = fmt::format("{} {}", latest.execution_id ? "execution" : "job", *number(latest));
  if (!query.is_paired()) return place;
  if (number(*query.before) != number(latest)) place += fmt::format(", was {}", number(*query.before).value_or(0));
  return query.before->shape == latest.shape ? place : place + ", rewritten";
}

}  // namespace

std::string change_text(int64_t before, int64_t after) {
  if (before == 0 || before == after) return "";
  const double factor = ratio(after, before);
  if (factor >= 2) return fmt::format("{:>5}", format_ratio(factor));
  const double percent = std::max(std::round((factor - 1) * 100), after > 0 ? -99.0 : -100.0);
  return percent == 0 ? "" : fmt::format("{:>+4.0f}%", percent);
}

std::string change_row(std::string_view label, std::string_view before, std::string_view after,
                       std::string_view remark) {
  if (remark.empty()) return fmt::format("  {:<12} {:>9} -> {}\n", label, before, after);
  return fmt::format("  {:<12} {:>9} -> {:<9} {}\n", label, before, after, remark);
}

std::string figure_row(const MeasureInfo& info, int64_t before, int64_t after, std::optional<Trend> trend,
                       const Terminal& terminal) {
  const std::string change = trend ? change_text(before, after) : "";
  // More or fewer rows in the result are neither good nor bad.
  const Colour colour = trend == Trend::level                  ? Colour::faint
                        : info.measure == Measure::output_rows ? Colour::bold
                        : trend == Trend::up                   ? Colour::red
                                                               : Colour::green;
  return change_row(info.label, amount_text(info.unit, before), amount_text(info.unit, after),
                    terminal.paint(colour, change));
}

std::string setting_lines(const std::vector<SettingChange>& changes, const Terminal& terminal) {
  std::string text;
  for (const auto& [key, before, after] : changes) {
    text += diff_line(key, before.value_or("not set"), after.value_or("not set"), "", terminal);
  }
  return text;
}

std::string finding_lines(const FindingChange& change, const Terminal& terminal) {
  constexpr std::array kColours{Colour::red, Colour::red, Colour::green, Colour::faint, Colour::faint, Colour::faint};
  const Colour colour = kColours.at(static_cast<size_t>(change.verdict));
  Finding shown = change.latest();
  // Only what needs doing comes with its advice.
  shown.notes.clear();
  if (!change.is_regression()) shown.advice.clear();
  if (change.verdict == Verdict::worse) {
    shown.notes = {fmt::format("before, it was {}: {}", name_of(change.before->severity), change.before->summary)};
  }
  const char* side = change.after != nullptr ? "after" : "before";
  if (change.verdict == Verdict::chance) {
    shown.notes = {fmt::format("seen only {}, which timing or chance can explain", side)};
  } else if (change.verdict == Verdict::unknown) {
    shown.notes = {fmt::format("seen only {}, but the other run did not get this far", side)};
  }
  return brief_finding_text(shown, fmt::format("  {} ", name_of(change.verdict)), colour, terminal);
}

std::string query_title(const QueryChange& query, const Terminal& terminal) {
  constexpr size_t kTitleWidth = 70;
  const std::string place = "(" + place_of(query) + ")";
  const QueryProfile& latest = query.latest();
  const std::string name = printable(trimmed(latest.description));
  const size_t room =
      terminal.width == 0 ? kTitleWidth : std::max(terminal.width, place.size() + 40) - place.size() - 20;
  return fmt::format("{} {}",
                     terminal.paint(Colour::bold, name.empty() ? "Query " + latest.shape : shortened(name, room)),
                     terminal.paint(Colour::faint, place));
}

bool has_news(const QueryChange& query) {
  if (std::ranges::any_of(query.findings, [](const FindingChange& each) { return each.verdict != Verdict::kept; })) {
    return true;
  }
  if (!query.is_paired()) return !query.findings.empty() || query.latest().cut_short.runs() > 0;
  const auto data_moved = [&](const MeasureInfo& info) {
    return info.unit != Unit::ms && query.trend(info) != Trend::level;
  };
  return query.before->shape != query.after->shape || !query.plan_changes.empty() || !query.setting_changes.empty() ||
         outcome_of(*query.before) != outcome_of(*query.after) || std::ranges::any_of(kMeasures, data_moved);
}

std::string query_change_text(const QueryChange& query, const Terminal& terminal) {
  std::string text = query_title(query, terminal) + "\n";
  if (query.is_paired()) {
    text += figure_lines(query, terminal) + plan_lines(query.plan_changes, terminal) +
            setting_lines(query.setting_changes, terminal);
  } else {
    const QueryProfile& only = query.latest();
    text += fmt::format("  only {}: {}, {}, {}\n", query.before == nullptr ? "after" : "before",
                        counted(only.runs(), "run"), outcome_of(only),
                        format_duration(only.workload().total(Measure::time).value_or(0)));
  }
  for (const FindingChange& change : query.findings) text += finding_lines(change, terminal);
  return text;
}

}  // namespace sparkwatch::compare
