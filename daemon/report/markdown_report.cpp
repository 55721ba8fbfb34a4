#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>
#include <utility>

#include "model/units.hpp"
#include "report/formats.hpp"
#include "text/finding_text.hpp"
#include "text/markdown.hpp"
#include "text/verdict.hpp"

namespace sparkwatch {
namespace {

constexpr size_t kRunsInComment = 10;
constexpr size_t kFindingsOfRunInComment = 5;

std::string warning_items(const std::vector<std::string>& sentences) {
  std::string text;
  for (const std::string& sentence : sentences) text += "- **Incomplete:** " + markdown_escaped(sentence) + "\n";
  return text;
}

// The verdict comes first, so nothing is written until every log has been read.
class MarkdownReport : public Report {
 public:
  using Report::Report;

  std::unique_ptr<BatchReceiver> open(const std::string& log_path) override;

  // In a section's turn.
  void add(const Run& run, const FindingTally& tally, std::string section) {
    findings += tally;
    any_idle_ |= was_mostly_idle(run);
    sections_.emplace(Weight(tally.exactly(Severity::critical) > 0, tally.at_least(Severity::warning) > 0,
                             !is_complete(run), run.account.lost_core_ms),
                      std::move(section));
    if (sections_.size() > kRunsInComment) sections_.erase(std::prev(sections_.end()));
  }

  void close() override {
    std::string text = fmt::format("## sparkwatch: {} in {}", tally_text(findings, is_all_clear() && !any_idle_, {}),
                                   counted(applications, "run"));
    if (applications == 0) text = "## sparkwatch: No run was read";
    if (incomplete_runs > 0) text += fmt::format(", {} failed or incomplete", format_count(incomplete_runs));
    text += "\n";
    if (!unread.empty()) text += "\n" + warning_items(unread_sentences());
    for (const auto& [weight, section] : sections_) text += "\n" + section;
    if (const int64_t more = applications - std::ssize(sections_); more > 0) {
      text += fmt::format("\nThese are the worst; `--format text` also has the other {}.\n", counted(more, "run"));
    }
    outlet.write(first_lines(std::move(text), kCommentBytes));
  }

 private:
  using Weight = std::tuple<bool, bool, bool, int64_t>;

  std::multimap<Weight, std::string, std::greater<>> sections_;
  bool any_idle_ = false;
};

class MarkdownSection : public Section {
 public:
  MarkdownSection(MarkdownReport& whole, std::string path) : Section(whole, std::move(path)), whole_(whole) {}

  void on_review(const Review& review) override { ledger_.record(review, render); }
  void on_run_review(const RunReview& review) override { ledger_.record(review.findings, render); }

 private:
  static std::string render(const Finding& finding) { return finding_markdown(finding); }

  [[nodiscard]] std::string_view separator(bool /*first*/) const override { return ""; }

  void conclude(const Run& run) override {
    std::string text =
        fmt::format("### {}\n\nRun {}.", markdown_escaped(run.name.empty() ? "unnamed application" : run.name),
                    markdown_escaped(run_facts(run, true)));
    if (run.summary.failed_queries > 0) text += fmt::format(" {} of its queries failed.", run.summary.failed_queries);
    if (const Account& account = run.account; account.lost_ms >= kSecondMs) {
      text += fmt::format(" Its fixes would save about {}.", saving_text(account.lost_ms, account.lost_core_ms));
    }
    const std::string items = finding_items() + warning_items(gap_sentences(run));
    whole_.add(run, ledger_.tally(), text + (items.empty() ? "\n" : "\n\n" + items));
  }

  // Those that can fail a gate come first, and causes before their effects.
  [[nodiscard]] std::string finding_items() const {
    auto entries = ledger_.by_cost();
    std::ranges::stable_sort(entries, std::greater(), [&](const FindingLedger::Entry* entry) {
      return std::tuple(!entry->accepted, entry->severity, !ledger_.contains(entry->caused_by));
    });
    const size_t shown = std::min(entries.size(), kFindingsOfRunInComment);
    std::string text;
    for (const auto* entry : std::span(entries).first(shown)) text += ledger_.text(*entry);
    if (shown < entries.size()) text += fmt::format("- and {}\n", counted(entries.size() - shown, "more finding"));
    return text;
  }

  MarkdownReport& whole_;
  FindingLedger ledger_;
};

std::unique_ptr<BatchReceiver> MarkdownReport::open(const std::string& log_path) {
  return std::make_unique<MarkdownSection>(*this, log_path);
}

}  // namespace

std::unique_ptr<Report> markdown_report(Outlet outlet) { return std::make_unique<MarkdownReport>(std::move(outlet)); }

}  // namespace sparkwatch
