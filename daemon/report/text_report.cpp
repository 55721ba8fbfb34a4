#include <fmt/format.h>

#include <set>
#include <unordered_map>

#include "model/units.hpp"
#include "report/formats.hpp"
#include "text/alert_note.hpp"
#include "text/finding_text.hpp"
#include "text/verdict.hpp"

namespace sparkwatch {
namespace {

// A root's notes quote its effects, which this report prints right under it.
Finding as_printed(Finding root, const NotificationRule& rule) {
  root.notes.resize(root.notes.size() - root.notes_on_effects);
  if (std::string note = alert_note(rule, root); !note.empty()) root.notes.push_back(std::move(note));
  return root;
}

class TextSection : public Section {
 public:
  TextSection(Report& whole, std::string path, const NotificationRule& rule, std::set<std::string>& reported_kinds)
      : Section(whole, std::move(path)), rule_(rule), reported_kinds_(reported_kinds) {}

  void on_review(const Review& review) override {
    ledger_.record(review, [&](const Finding& finding) {
      note(finding);
      if (ledger_.contains(finding.caused_by))
        return brief_finding_text(finding, "   led to ", Colour::plain, terminal());
      return finding_text(as_printed(finding, rule_), site_of(finding, review), terminal());
    });
  }

  void on_run_review(const RunReview& review) override {
    ledger_.record(review.findings, [&](const Finding& finding) {
      note(finding);
      return finding_text(as_printed(finding, rule_), review.run, {}, terminal());
    });
  }

 private:
  // A loop's finding is printed anew after each round, when the plan of its worst may be gone.
  FindingSite site_of(const Finding& finding, const Review& review) {
    constexpr size_t kMostSites = 1000;
    const bool is_earlier = review.earlier_query_of(finding).has_value();
    if (is_earlier && !sites_.contains(finding.id)) return finding_site(finding, review.run, {}, terminal());
    if (is_earlier) return sites_.at(finding.id);
    if (sites_.size() == kMostSites) sites_.clear();
    return sites_[finding.id] = finding_site(finding, review.run, review.query, terminal());
  }

  void note(const Finding& finding) {
    kinds_.insert(finding.kind);
    if (!finding.caused_by.empty() || finding.intended) return;
    roots_[finding.id] = {finding.kind, finding.summary, finding.lost_seconds.value_or(0),
                          finding.lost_core_seconds.value_or(0)};
  }

  void conclude(const Run& run) override {
    std::vector<Headline> roots;
    for (auto& [id, root] : roots_) {
      if (ledger_.contains(id)) roots.push_back(std::move(root));
    }
    emit(heading(run) + verdict_text(run, roots, terminal()));
    const bool any = emit_findings();
    emit((any || run.account.allocated_core_ms > 0 ? "\n" : "") + summary(run) +
         gap_lines("incomplete:", gap_sentences(run), terminal()));
    report().findings += ledger_.tally();
    reported_kinds_.merge(kinds_);
  }

  bool emit_findings() {
    const auto entries = ledger_.by_cost();
    std::unordered_map<std::string_view, std::vector<const FindingLedger::Entry*>> effects;
    for (const auto* entry : entries) {
      if (ledger_.contains(entry->caused_by)) effects[entry->caused_by].push_back(entry);
    }
    for (const auto* root : entries) {
      if (ledger_.contains(root->caused_by)) continue;
      std::vector family{root};
      for (size_t next = 0; next < family.size(); ++next) {
        emit("\n" + ledger_.text(*family[next]));
        for (const auto* effect : effects[family[next]->id]) family.push_back(effect);
      }
    }
    return !entries.empty();
  }

  [[nodiscard]] std::string summary(const Run& run) const {
    const RunSummary& sums = run.summary;
    std::string queries = sums.queries == 1 ? "1 query" : format_count(sums.queries) + " queries";
    if (sums.failed_queries > 0) queries += fmt::format(" ({} failed)", format_count(sums.failed_queries));
    return fmt::format(
        "{} in {}{} and {}.\n", tally_text(ledger_.tally(), is_complete(run) && !was_mostly_idle(run), terminal()),
        sums.queries > 0 ? queries + ", " : "", counted(sums.stages, "stage"), counted(sums.task_attempts, "task"));
  }

  const NotificationRule& rule_;
  std::set<std::string>& reported_kinds_;
  std::set<std::string> kinds_;
  std::map<std::string, Headline> roots_;  // by id
  std::unordered_map<std::string, FindingSite> sites_;
  FindingLedger ledger_;
};

class TextReport : public Report {
 public:
  TextReport(Outlet destination, NotificationRule rule) : Report(std::move(destination)), rule_(std::move(rule)) {}

  std::unique_ptr<BatchReceiver> open(const std::string& log_path) override {
    return std::make_unique<TextSection>(*this, log_path, rule_, kinds_);
  }

  void close() override {
    if (applications > 1) {
      outlet.write(fmt::format("\n{} {} in {}.\n", outlet.terminal.paint(Colour::bold, "Total:"),
                               tally_text(findings, is_all_clear(), outlet.terminal), counted(applications, "run")));
    }
    if (applications > 0) outlet.write(gap_lines("incomplete:", unread_sentences(), outlet.terminal));
    if (findings.at_least(Severity::info) == 0) return;
    const std::string hint = kinds_.size() == 1 ? fmt::format("For more, run `sparkwatch explain {}`.", *kinds_.begin())
                                                : "For more on a kind of finding, run `sparkwatch explain KIND`.";
    outlet.write(outlet.terminal.paint(Colour::faint, hint) + "\n");
  }

 private:
  NotificationRule rule_;
  std::set<std::string> kinds_;
};

}  // namespace

std::unique_ptr<Report> text_report(Outlet outlet, NotificationRule rule) {
  return std::make_unique<TextReport>(std::move(outlet), std::move(rule));
}

}  // namespace sparkwatch
