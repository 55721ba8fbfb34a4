#include "text/verdict.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "detectors/detector.hpp"
#include "model/statistics.hpp"
#include "model/units.hpp"

namespace sparkwatch {
namespace {

constexpr size_t kLabelWidth = 10;

std::string row(std::string_view label, const std::string& text, const Terminal& terminal) {
  return fmt::format("  {}{}\n", terminal.paint(Colour::faint, fmt::format("{:{}}", label, kLabelWidth)),
                     wrapped(text, terminal.width, kLabelWidth + 2));
}

// "31% waiting for last tasks, 9% ...", largest first.
template <size_t Size>
std::string largest_parts(const std::array<int64_t, Size>& parts, const std::array<std::string_view, Size>& phrases,
                          int64_t whole) {
  std::array<size_t, Size> order{};
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t at) { return parts[at]; });
  std::vector<std::string> shown;
  for (const size_t at : order) {
    if (ratio(parts[at], whole) >= 0.01)
      shown.push_back(fmt::format("{:.0f}% {}", 100 * ratio(parts[at], whole), phrases[at]));
  }
  return fmt::to_string(fmt::join(shown, ", "));
}

std::string money(std::optional<double> amount, std::string_view currency) {
  return amount ? fmt::format(" ({:.{}f} {})", *amount, *amount < 100 ? 2 : 0, printable(currency)) : "";
}

std::string savings(const Run& run, std::span<const Headline> roots, const Terminal& terminal) {
  constexpr size_t kMostNamed = 3;
  constexpr double kLeastShare = 0.02;
  const Account& account = run.account;
  const auto share_of = [&](double seconds, double core_seconds) {
    return kSecondMs *
           std::max(seconds * ratio(1, run.duration_ms()), core_seconds * ratio(1, account.allocated_core_ms));
  };
  const auto weight = [&](const Headline& root) { return share_of(root.lost_seconds, root.lost_core_seconds); };
  std::string text = "It took " + format_duration(run.duration_ms());
  if (account.peak_cores > 0)
    text += fmt::format(" on {}{}", run.cores.size() > run.executors.size() ? "up to " : "",
                        counted(account.peak_cores, "core"));
  // What would have saved time matters less than why the work was not done, or not in time.
  const auto is_urgent = [](const Headline& root) { return detector_for(root.kind)->always_notifies; };
  if (const auto urgent = std::ranges::find_if(roots, is_urgent); urgent != roots.end()) {
    const std::string news = fmt::format("{}. {}.", printable(urgent->summary), text);
    return terminal.paint(Colour::bold, wrapped(news, terminal.width, 0)) + "\n";
  }
  if (roots.empty() ||
      share_of(ratio(account.lost_ms, kSecondMs), ratio(account.lost_core_ms, kSecondMs)) < kLeastShare) {
    return text + (roots.empty() ? ".\n" : ", and the fixes below would save next to nothing.\n");
  }
  text += fmt::format(". Together, the fixes below would save about {}{}.",
                      saving_text(account.lost_ms, account.lost_core_ms),
                      money(account.cost_of(account.lost_core_ms), account.currency));
  text = terminal.paint(Colour::bold, wrapped(text, terminal.width, 0)) + "\n";

  std::vector<Headline> worst(std::min(roots.size(), kMostNamed));
  std::ranges::partial_sort_copy(roots, worst, std::greater(), weight, weight);
  for (const Headline& root : worst) {
    if (roots.size() == 1 || weight(root) < kLeastShare) break;
    const std::string saved =
        root.lost_seconds >= 1 ? format_duration(std::llround(root.lost_seconds * kSecondMs)) : "cores";
    text += row(saved, fmt::format("{}: {}", root.kind, printable(root.summary)), terminal);
  }
  return text;
}

}  // namespace

std::string core_time_text(int64_t core_ms) {
  const auto [unit_ms, unit] = core_ms >= 2 * kHourMs     ? std::pair(kHourMs, "hours")
                               : core_ms >= 2 * kMinuteMs ? std::pair(kMinuteMs, "minutes")
                                                          : std::pair(kSecondMs, "seconds");
  const double amount = ratio(core_ms, unit_ms);
  return fmt::format("{} core-{}", amount < 10 ? fmt::format("{:.1f}", amount) : format_count(std::llround(amount)),
                     unit);
}

std::string saving_text(int64_t ms, int64_t core_ms) {
  if (core_ms < kSecondMs) return format_duration(ms);
  return ms < kSecondMs ? core_time_text(core_ms)
                        : fmt::format("{} and {}", format_duration(ms), core_time_text(core_ms));
}

std::string verdict_text(const Run& run, std::span<const Headline> roots, const Terminal& terminal) {
  const Account& account = run.account;
  const int64_t allocated = account.allocated_core_ms;
  if (allocated == 0 && roots.empty()) return "";
  std::string text = "\n" + savings(run, roots, terminal);
  if (allocated == 0) return text;

  text += "\n" + row("held", core_time_text(allocated) + money(account.cost, account.currency), terminal);
  const auto share_row = [&](std::string_view label, int64_t core_ms, const std::string& parts) {
    return row(label, fmt::format("{:.0f}%{}{}", 100 * ratio(core_ms, allocated), parts.empty() ? "" : ": ", parts),
               terminal);
  };
  text += share_row("busy", account.busy_core_ms,
                    largest_parts(account.busy_parts_ms,
                                  {"JVM CPU", "garbage collection", "waiting for shuffle data", "task overhead",
                                   "failed attempts", "I/O, Python or other waits"},
                                  allocated));
  text += share_row(
      "idle", allocated - account.busy_core_ms,
      largest_parts(account.idle_core_ms,
                    {"no query", "waiting for the driver", "too few tasks", "waiting for last tasks", "scheduling"},
                    allocated));
  if (account.executor_heap_bytes > 0) {
    const MemoryPeak& peak = account.memory_peak;
    text += row("memory",
                fmt::format("{} of heap for each executor; {}", format_bytes(account.executor_heap_bytes),
                            peak.samples == 0 ? "the log has no sample of its use"
                                              : fmt::format("the highest of {} was {}", counted(peak.samples, "sample"),
                                                            format_bytes(peak.heap_bytes))),
                terminal);
  }
  std::vector<std::string> sizes;
  for (const Scaled& scaled : account.scaling) {
    if (scaled.cores != account.peak_cores)
      sizes.push_back(fmt::format("{} on {}", format_duration(scaled.ms), counted(scaled.cores, "core")));
  }
  return sizes.empty() ? text : text + row("resized", fmt::to_string(fmt::join(sizes, ", ")), terminal);
}

bool was_mostly_idle(const Run& run) {
  const Account& account = run.account;
  return run.duration_ms() > 0 && (2 * account.busy_core_ms < account.allocated_core_ms ||
                                   2 * account.allocated_core_ms < account.peak_cores * run.duration_ms());
}

}  // namespace sparkwatch
