#include "text/comparison_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "text/query_change_text.hpp"
#include "text/run_text.hpp"

namespace sparkwatch::compare {
namespace {

std::string queries_text(int64_t count) { return count == 1 ? "1 query" : format_count(count) + " queries"; }

class ComparisonText {
 public:
  ComparisonText(const Comparison& comparison, const Terminal& terminal)
      : comparison_(comparison), terminal_(terminal) {}

  std::string take() {
    add_side("before", comparison_.before);
    add_side("after", comparison_.after);
    add_totals();
    if (!comparison_.setting_changes.empty()) {
      add_heading("Settings");
      text_ += setting_lines(comparison_.setting_changes, terminal_);
    }
    if (!comparison_.findings.empty()) add_heading("The whole run");
    for (const FindingChange& change : comparison_.findings) text_ += finding_lines(change, terminal_);
    add_changed_queries();
    add_list("Only the time differs", [](const QueryChange& query) {
      return query.is_paired() && query.trend(info_of(Measure::time)) != Trend::level;
    });
    add_list("Only before", [](const QueryChange& query) { return query.after == nullptr; });
    add_list("Only after", [](const QueryChange& query) { return query.before == nullptr; });
    text_ += "\n" + wrapped(queries_sentence(comparison_), terminal_.width, 0) + "\n" +
             findings_sentence(comparison_, terminal_) + "\n";
    add_gaps("before", comparison_.before);
    add_gaps("after", comparison_.after);
    return std::move(text_);
  }

 private:
  static constexpr size_t kRunsNamed = 3;
  static constexpr int64_t kQueriesShown = 20;
  static constexpr int64_t kQueriesListed = 10;

  void add_heading(std::string_view title) { text_ += "\n" + terminal_.paint(Colour::bold, title) + "\n"; }

  void add_side(std::string_view label, const Profile& side) {
    const size_t named = std::min(side.runs.size(), kRunsNamed);
    for (const auto& [path, run, stopped_early] : std::span(side.runs).first(named)) {
      text_ += fmt::format("{:<8}{}\n{:8}{}\n", std::exchange(label, ""), run_title(run, path, terminal_), "",
                           wrapped(run_facts(run, true), terminal_.width, 8));
    }
    if (named < side.runs.size()) {
      text_ += fmt::format("{:8}and {}\n", "", counted(side.runs.size() - named, "more run"));
    }
  }

  void add_totals() {
    const Profile& before = comparison_.before;
    const Profile& after = comparison_.after;
    const bool is_mean = before.repeats_a_job() || after.repeats_a_job();
    add_heading(is_mean ? "In all, for the mean run of each job" : "In all");
    const auto add_if_changed = [&](std::string_view label, int64_t first, int64_t second) {
      if (first != second) text_ += change_row(label, format_count(first), format_count(second));
    };
    add_if_changed("runs", std::ssize(before.runs), std::ssize(after.runs));
    add_if_changed("cores", before.cores, after.cores);
    const bool comparable = before.finished_each_job() && after.finished_each_job();
    for (const MeasureInfo& info : kMeasures) {
      if (!info.adds_up) continue;
      const int64_t first = before.mean_total(info.measure);
      const int64_t second = after.mean_total(info.measure);
      if (first == 0 && second == 0) continue;
      text_ += figure_row(info, first, second,
                          comparable ? std::optional(trend_of(info, first, second, 1)) : std::nullopt, terminal_);
    }
  }

  void add_changed_queries() {
    int64_t count = 0;
    int64_t left_out = 0;
    for (const QueryChange& query : comparison_.queries) {
      if (!has_news(query)) continue;
      if (++count <= kQueriesShown || std::ranges::any_of(query.findings, &FindingChange::is_regression)) {
        text_ += "\n" + query_change_text(query, terminal_);
      } else {
        ++left_out;
      }
    }
    if (left_out > 0)
      text_ += fmt::format("\n{} more changed; `--format json` has them all.\n", queries_text(left_out));
  }

  // Of the queries that have no entry of their own, a line each.
  void add_list(std::string_view title, bool (*belongs)(const QueryChange&)) {
    int64_t count = 0;
    for (const QueryChange& query : comparison_.queries) {
      if (has_news(query) || !belongs(query) || ++count > kQueriesListed) continue;
      if (count == 1) add_heading(title);
      const auto time_of = [](const QueryProfile& side) {
        return format_duration(side.workload().mean(Measure::time).value_or(0));
      };
      const QueryProfile& latest = query.latest();
      const std::string time = query.is_paired()
                                   ? fmt::format("{:>7} -> {:<7}", time_of(*query.before), time_of(latest))
                                   : fmt::format("{:>7}", time_of(latest));
      text_ += fmt::format("  {}  {}{}\n", time, query_title(query, terminal_),
                           latest.runs() > 1 ? ", mean of " + counted(latest.runs(), "run") : "");
    }
    if (count > kQueriesListed) text_ += fmt::format("  and {} more\n", format_count(count - kQueriesListed));
  }

  void add_gaps(std::string_view label, const Profile& side) {
    constexpr size_t kMostGaps = 5;
    std::vector<std::string> sentences = side.unread;
    sentences.resize(std::min(sentences.size(), kMostGaps));
    if (side.stopped_early) sentences.emplace_back("A run failed or did not finish, so later queries may be missing.");
    for (const auto& [path, run, stopped_early] : side.runs) {
      for (std::string& gap : gap_sentences(run)) {
        if (sentences.size() < kMostGaps && std::ranges::count(sentences, gap) == 0)
          sentences.push_back(std::move(gap));
      }
    }
    text_ += gap_lines(fmt::format("incomplete ({}):", label), sentences, terminal_);
  }

  const Comparison& comparison_;
  const Terminal& terminal_;
  std::string text_;
};

}  // namespace

std::string queries_sentence(const Comparison& comparison) {
  const auto count = [&](auto fits) { return std::ranges::count_if(comparison.queries, fits); };
  const int64_t paired = count(&QueryChange::is_paired);
  const int64_t replanned = count([](const QueryChange& query) { return !query.plan_changes.empty(); });
  const int64_t only_before = count([](const QueryChange& query) { return query.after == nullptr; });
  const int64_t only_after = std::ssize(comparison.queries) - paired - only_before;
  std::string text = fmt::format("The plan changed in {} of {}", format_count(replanned), queries_text(paired));
  if (paired == 1) text = "The plan changed";
  if (replanned == 0) text = "No plan changes in " + queries_text(paired);
  if (paired == 0) text = "The two sides have no query in common";
  if (only_before > 0) text += fmt::format("; {} ran only before", format_count(only_before));
  if (only_after > 0) text += fmt::format("; {} ran only after", format_count(only_after));
  return text + ".";
}

std::string findings_sentence(const Comparison& comparison, const Terminal& terminal) {
  const int64_t added = comparison.count(Verdict::added);
  const Profile& after = comparison.after;
  std::string text = terminal.paint(Colour::green, "No new findings");
  if (after.stopped_early || !after.unread.empty()) text = "No new findings as far as the logs go";
  if (added > 0) text = terminal.paint(Colour::red, counted(added, "new finding"));
  const auto add = [&](Verdict verdict, Colour colour, std::string_view words) {
    const int64_t count = comparison.count(verdict);
    if (count > 0) text += ", " + terminal.paint(colour, fmt::format("{} {}", format_count(count), words));
  };
  add(Verdict::worse, Colour::red, "worse");
  add(Verdict::gone, Colour::green, "gone");
  add(Verdict::kept, Colour::plain, "kept");
  add(Verdict::chance, Colour::plain, "put down to chance");
  add(Verdict::unknown, Colour::yellow, "unknown");
  if (const int64_t failing = comparison.newly_failing(); failing > 0) {
    text += ". " + terminal.paint(Colour::red, queries_text(failing) + (failing == 1 ? " now fails" : " now fail"));
  }
  return text + ".";
}

}  // namespace sparkwatch::compare

std::string sparkwatch::comparison_text(const compare::Comparison& comparison, const Terminal& terminal) {
  return compare::ComparisonText(comparison, terminal).take();
}
