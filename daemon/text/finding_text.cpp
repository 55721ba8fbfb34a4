#include "text/finding_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "model/units.hpp"
#include "pipeline/acceptance.hpp"
#include "text/node_text.hpp"
#include "text/plan_excerpt.hpp"
#include "text/verdict.hpp"

namespace sparkwatch {
namespace {

constexpr size_t kExcerptWidth = 110;
constexpr size_t kDescriptionWidth = 60;
constexpr size_t kStagesNamed = 5;

class Diagnostic {
 public:
  Diagnostic(const Finding& finding, const Terminal& terminal, size_t gutter)
      : finding_(finding), terminal_(terminal), gutter_(gutter) {}

  [[nodiscard]] std::string headline(std::string_view lead, Colour lead_colour) const {
    const std::string label = fmt::format("{}[{}]", name_of(finding_.severity), finding_.kind);
    const size_t indent = lead.size() + label.size() + 2;
    return fmt::format("{}{}: {}\n", terminal_.paint(lead_colour, lead),
                       terminal_.paint(colour_of(finding_.severity), label),
                       terminal_.paint(Colour::bold, wrapped(printable(finding_.summary), terminal_.width, indent)));
  }

  [[nodiscard]] std::string location(const Run& run, const Query& query) const {
    std::vector<std::string> places;
    if (!run.name.empty()) places.push_back(shortened(printable(run.name), kDescriptionWidth));
    if (finding_.execution_id) places.push_back(fmt::format("execution {}", *finding_.execution_id));
    if (query.job_id) places.push_back(fmt::format("job {}", *query.job_id));
    if (const std::span stages = finding_.stage_ids; !stages.empty()) {
      const size_t named = std::min(stages.size(), kStagesNamed);
      places.push_back(fmt::format("stage{} {}{}", named == 1 ? "" : "s", fmt::join(stages.first(named), ", "),
                                   named < stages.size() ? fmt::format(" and {} more", stages.size() - named) : ""));
    }
    if (finding_.node_id) places.push_back(fmt::format("node {}", *finding_.node_id));
    return fmt::format("{:{}}{} {}\n", "", gutter_, terminal_.paint(Colour::blue, "-->"), fmt::join(places, ", "));
  }

  [[nodiscard]] std::string excerpt(const Plan& plan, const std::vector<ExcerptLine>& lines) const {
    std::vector<std::string> labels;
    std::vector<std::string> figures;
    size_t label_width = 0;
    size_t figures_width = 0;
    for (const ExcerptLine& line : lines) {
      const std::string detail = node_detail(plan[line.node]);
      labels.push_back(line.branch + node_name(plan[line.node]) + (detail.empty() ? "" : " " + detail));
      figures.push_back(figures_of(plan[line.node]));
      label_width = std::max(label_width, display_width(labels.back()));
      figures_width = std::max(figures_width, figures.back().size());
    }
    const size_t width = terminal_.width == 0 ? kExcerptWidth : std::min(terminal_.width, kExcerptWidth);
    label_width = std::min(label_width, std::max(width - std::min(width, gutter_ + 5 + figures_width), width / 2));

    std::string text = margin({}) + "\n";
    for (size_t row = 0; row < lines.size(); ++row) {
      const Node& node = plan[lines[row].node];
      const std::string label = shortened(labels[row], label_width);
      text += margin(node.id) + " " + label;
      if (!figures[row].empty()) text.append(label_width - display_width(label) + 2, ' ').append(figures[row]);
      text += '\n';
      if (lines[row].marked) text += underline(lines[row].branch.size(), display_width(node_name(node)));
    }
    return text + margin({}) + "\n";
  }

  [[nodiscard]] std::string remark(std::string_view label, std::string_view text) const {
    return fmt::format("{:{}} {} {} {}\n", "", gutter_, terminal_.paint(Colour::blue, "="),
                       terminal_.paint(label == "help" ? Colour::green : Colour::bold, std::string(label) + ":"),
                       wrapped(printable(text), terminal_.width, gutter_ + label.size() + 5));
  }

  [[nodiscard]] std::string notes_and_help() const {
    std::string text;
    const auto message = std::ranges::find(finding_.evidence, kErrorMessageEvidence, &Evidence::name);
    if (message != finding_.evidence.end()) {
      std::istringstream lines(std::get<std::string>(message->value));
      for (std::string line; std::getline(lines, line);) text += remark("error", line);
    }
    if (!finding_.accepted.empty()) text += remark("accepted", finding_.accepted);
    for (const std::string& note : finding_.notes) text += remark("note", note);
    for (const Advice& advice : finding_.advice) text += remark("help", advice.text);
    return text;
  }

  // Never wrapped, so that it can be pasted.
  [[nodiscard]] std::string how_to_accept() const {
    if (!finding_.accepted.empty() || !finding_.caused_by.empty() || finding_.severity == Severity::info) return "";
    return fmt::format("{:{}} {} {}\n{:{}}{}\n", "", gutter_, terminal_.paint(Colour::blue, "="),
                       terminal_.paint(Colour::faint, "if it is expected, add this to `accept:` in the configuration"),
                       "", gutter_ + 3, terminal_.paint(Colour::faint, acceptance_yaml(finding_)));
  }

 private:
  static std::string figures_of(const Node& node) {
    const auto [rows, time, bytes, spill] = node_figures(node);
    std::string text = fmt::format("{:>11}", rows.empty() ? "" : rows + (rows == "1" ? " row " : " rows"));
    if (!bytes.empty()) text += fmt::format("  {:>7}", bytes);
    if (!spill.empty()) text += fmt::format("  {:>7} spilled", spill);
    return text.substr(0, text.find_last_not_of(' ') + 1);
  }

  [[nodiscard]] std::string margin(std::optional<int32_t> node_id) const {
    return terminal_.paint(Colour::blue, fmt::format("{:>{}} |", node_id ? fmt::to_string(*node_id) : "", gutter_));
  }

  [[nodiscard]] std::string underline(size_t indent, size_t length) const {
    std::string mark(length, '^');
    if (!finding_.caption.empty()) {
      mark += " " + wrapped(printable(finding_.caption), terminal_.width, gutter_ + indent + length + 4);
    }
    return fmt::format("{} {:{}}{}\n", margin({}), "", indent, terminal_.paint(colour_of(finding_.severity), mark));
  }

  const Finding& finding_;
  const Terminal& terminal_;
  size_t gutter_;  // the width of a node id
};

}  // namespace

std::string cost_text(const Finding& finding) {
  const auto ms = [](std::optional<double> seconds) { return std::llround(seconds.value_or(0) * kSecondMs); };
  const int64_t lost_ms = ms(finding.lost_seconds);
  const int64_t core_ms = ms(finding.lost_core_seconds);
  if (lost_ms < kSecondMs && core_ms < kMinuteMs) {
    const bool is_surprising =
        finding.lost_seconds && finding.severity == Severity::warning && finding.caused_by.empty();
    return is_surprising ? "next to no time in this run; with more cores or more data it would show" : "";
  }
  std::string text = "about " + saving_text(lost_ms, core_ms);
  if (ms(finding.joint_lost_seconds) > lost_ms + lost_ms / 2) {
    text += fmt::format("; that is its share where findings overlap, and its fix can save up to {}",
                        format_duration(ms(finding.joint_lost_seconds)));
  }
  return text;
}

FindingSite finding_site(const Finding& finding, const Run& run, const Query& query, const Terminal& terminal) {
  const Plan& plan = query.plan;
  // A stream's finding describes its worst batch, so the plan of a later one would show the wrong figures.
  const auto lines = plan_excerpt(plan, finding.execution_id == query.id ? finding.node_id : std::nullopt);
  size_t gutter = 2;
  for (const ExcerptLine& line : lines)
    gutter = std::max(gutter, fmt::to_string(plan[line.node].id.value_or(0)).size());

  const Diagnostic diagnostic(finding, terminal, gutter);
  return {diagnostic.location(run, query) + (lines.empty() ? "" : diagnostic.excerpt(plan, lines)), gutter};
}

std::string finding_text(const Finding& finding, const Run& run, const Query& query, const Terminal& terminal) {
  return finding_text(finding, finding_site(finding, run, query, terminal), terminal);
}

std::string finding_text(const Finding& finding, const FindingSite& site, const Terminal& terminal) {
  const Diagnostic diagnostic(finding, terminal, site.gutter);
  std::string text = diagnostic.headline("", Colour::plain) + site.text;
  if (!finding.cause.empty()) text += diagnostic.remark("cause", finding.cause);
  if (const std::string cost = cost_text(finding); !cost.empty()) text += diagnostic.remark("cost", cost);
  return text + diagnostic.notes_and_help() + diagnostic.how_to_accept();
}

std::string finding_text(const Finding& finding, const Review& review, const Terminal& terminal) {
  if (review.earlier_query_of(finding)) return finding_text(finding, review.run, {}, terminal);
  return finding_text(finding, review.run, review.query, terminal);
}

std::string brief_finding_text(const Finding& finding, std::string_view lead, Colour lead_colour,
                               const Terminal& terminal) {
  const Diagnostic diagnostic(finding, terminal, 5);
  return diagnostic.headline(lead, lead_colour) + diagnostic.notes_and_help();
}

std::string tally_text(const FindingTally& tally, bool is_all_clear, const Terminal& terminal) {
  std::vector<std::string> parts;
  for (const Severity severity : {Severity::critical, Severity::warning, Severity::info}) {
    const int64_t count = tally.exactly(severity);
    if (count == 0) continue;
    parts.push_back(terminal.paint(colour_of(severity), severity == Severity::warning
                                                            ? counted(count, "warning")
                                                            : format_count(count) + " " + name_of(severity)));
  }
  if (tally.accepted > 0) parts.push_back(format_count(tally.accepted) + " accepted");
  if (!parts.empty()) return fmt::to_string(fmt::join(parts, ", "));
  return is_all_clear ? terminal.paint(Colour::green, "No problems found") : "No findings";
}

Colour colour_of(Severity severity) {
  if (severity == Severity::critical) return Colour::red;
  return severity == Severity::warning ? Colour::yellow : Colour::cyan;
}

}  // namespace sparkwatch
