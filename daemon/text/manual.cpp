#include "text/manual.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/text.hpp"
#include "model/units.hpp"

namespace sparkwatch {
namespace {

constexpr size_t kPageWidth = 100;

// Fills Markdown paragraphs and list items to the page, two columns in.
std::string refilled(std::string_view markdown, size_t width) {
  std::string page;
  std::string block;
  const auto flush = [&] {
    const bool item = block.starts_with("- ");
    if (!block.empty())
      page += (item ? "  - " : "  ") + wrapped(block.substr(item ? 2 : 0), width, item ? 4 : 2) + "\n";
    block.clear();
  };
  for (std::string_view rest = trimmed(markdown); !rest.empty();) {
    const size_t end = std::min(rest.find('\n'), rest.size());
    const std::string_view line = trimmed(rest.substr(0, end));
    rest.remove_prefix(std::min(end + 1, rest.size()));
    if (line.empty() || line.starts_with("- ")) flush();
    if (line.empty()) page += '\n';
    block.append(block.empty() ? "" : " ").append(line);
  }
  flush();
  return page;
}

size_t page_width(const Terminal& terminal) {
  return terminal.width == 0 ? kPageWidth : std::min(terminal.width, kPageWidth);
}

std::string standard_of(const Threshold& threshold) { return threshold_setting(threshold.type, threshold.standard); }

// Where the text first names a threshold, it gives the default, and the name in brackets.
std::string with_defaults(std::string text, const Detector& detector) {
  for (const Threshold* threshold : detector.thresholds) {
    const std::string name = fmt::format("`{}`", threshold->name);
    const std::string value = threshold->type == Threshold::Type::count
                                  ? format_count(std::llround(threshold->standard))
                                  : standard_of(*threshold);
    if (const size_t at = text.find(name); at != std::string::npos)
      text.replace(at, name.size(), fmt::format("{} ({})", value, name));
  }
  return text;
}

std::string example_of(const Detector& detector) {
  return fmt::format("- Before: {}\n- After: {}\n", detector.before, detector.after);
}

}  // namespace

std::vector<std::string_view> detector_kinds() {
  std::vector<std::string_view> kinds;
  for (const Detector* detector : all_detectors()) kinds.push_back(detector->kind);
  return kinds;
}

std::string detector_list(const Terminal& terminal) {
  size_t column = 0;
  for (const Detector* detector : all_detectors()) column = std::max(column, detector->kind.size() + 2);
  std::string text;
  for (const Detector* detector : all_detectors()) {
    text += terminal.paint(Colour::bold, detector->kind) + std::string(column - detector->kind.size(), ' ') +
            wrapped(detector->title, terminal.width, column) + "\n";
  }
  return text + "\nRun `sparkwatch explain KIND` for what one checks, why it hurts and what to do.\n";
}

std::string detector_entry(const Detector& detector, const Terminal& terminal) {
  const size_t width = page_width(terminal);
  std::string text = fmt::format("{}: {}\n", terminal.paint(Colour::cyan, detector.kind), detector.title);
  const auto add_topic = [&](std::string_view title, std::string_view markdown) {
    text += fmt::format("\n{}\n{}", terminal.paint(Colour::bold, title), refilled(markdown, width));
  };
  add_topic("What it checks", with_defaults(fmt::format("{}\n\n{}", detector.checks, detector.details), detector));
  add_topic("Why it hurts", detector.hurts);
  add_topic("What to do", detector.fix);
  add_topic("Example", example_of(detector));
  text += fmt::format("\n{} (under `detectors: {}:` in the configuration)\n  enabled: true\n",
                      terminal.paint(Colour::bold, "Default settings"), detector.kind);
  for (const Threshold* threshold : detector.thresholds) {
    text += fmt::format("  {}: {}\n      {}\n", threshold->name, standard_of(*threshold),
                        terminal.paint(Colour::faint, wrapped(threshold->meaning, width, 6)));
  }
  return text;
}

std::string manual_markdown() {
  std::string text =
      "<!-- Written by `./dev generate` from the text beside each detector in daemon/detectors/. -->\n"
      "# Detectors\n\n"
      "Each entry gives a detector's condition, what to do, and an example. A name in brackets after a number is the\n"
      "[threshold](configuration.md#thresholds) that sets it. `sparkwatch explain KIND` also gives the exceptions, "
      "and\n"
      "why the problem hurts.\n";
  for (const Detector* detector : all_detectors()) {
    text += fmt::format("\n## {}\n\n**{}.**\n{}\n\n{}\n\n{}", detector->kind, detector->title,
                        with_defaults(std::string(detector->checks), *detector), detector->fix, example_of(*detector));
  }
  return text;
}

std::string threshold_setting(Threshold::Type type, double value) {
  switch (type) {
    case Threshold::Type::size:
      return size_setting(std::llround(value));
    case Threshold::Type::duration:
      return duration_setting(std::llround(value));
    case Threshold::Type::share:
      return fmt::format("{:.12g}%", value * 100);
    default:
      return fmt::format("{:.15g}", value);
  }
}

}  // namespace sparkwatch
