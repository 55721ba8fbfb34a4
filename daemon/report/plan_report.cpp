#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "api/model_json.hpp"
#include "api/plan_json.hpp"
#include "model/units.hpp"
#include "plan/dialect.hpp"
#include "report/formats.hpp"
#include "report/json_document.hpp"
#include "text/plan_changes.hpp"
#include "text/plan_tree.hpp"

namespace sparkwatch {
namespace {

constexpr size_t kPlansDrawn = 5;
constexpr size_t kExecutionsListed = 20;

std::string fitted(std::string_view text, const Terminal& terminal) {
  return terminal.width == 0 ? printable(text) : shortened(printable(text), terminal.width);
}

std::string adaptive_text(const Query& query, const Terminal& terminal) {
  const auto changes = adaptive_changes(query);
  if (!changes) return " not used\n";
  if (changes->empty()) return " changed no join or shuffle read\n";
  std::string text = "\n";
  for (const std::string& change : *changes) text += "  - " + wrapped(change, terminal.width, 4) + "\n";
  return text;
}

std::string execution_text(const Review& review, const Terminal& terminal) {
  const Query& query = review.query;
  const std::string title = fmt::format("Execution {}", *query.id);
  std::string text =
      fmt::format("\n{}, {}\n", terminal.paint(Colour::cyan, title), outcome_text(query.status, query.duration_ms()));
  if (!query.description.empty()) text += fitted(query.description, terminal) + "\n";
  if (query.error && !query.error->message.empty()) {
    constexpr std::string_view kLabel = "error: ";
    text += terminal.paint(Colour::red, kLabel) +
            wrapped(printable(query.error->message), terminal.width, kLabel.size()) + "\n";
  }
  if (reads_only_table_log(query.plan)) text += "A table format ran this on its own log, for another query.\n";
  text += "\n" + plan_tree(query, review.own_findings(), terminal);
  if (query.plan.nodes.empty()) return text;
  return text + fmt::format("\n{} {}\n{}{}", terminal.paint(Colour::bold, "Exchanges:"), exchange_counts(query.plan),
                            terminal.paint(Colour::bold, "AQE:"), adaptive_text(query, terminal));
}

// The execution ids that a report has met.
struct IdRange {
  int64_t count = 0;
  int64_t lowest = std::numeric_limits<int64_t>::max();
  int64_t highest = std::numeric_limits<int64_t>::min();
  bool has_chosen = false;

  void add(int64_t id, bool chosen) { add({.count = 1, .lowest = id, .highest = id, .has_chosen = chosen}); }
  void add(const IdRange& other) {
    count += other.count;
    lowest = std::min(lowest, other.lowest);
    highest = std::max(highest, other.highest);
    has_chosen = has_chosen || other.has_chosen;
  }
};

class PlanSection : public Section {
 public:
  PlanSection(Report& whole, std::string path, PlanChoice choice, IdRange& all_ids)
      : Section(whole, std::move(path)), choice_(choice), all_ids_(all_ids) {}

  void on_review(const Review& review) override {
    const Query& query = review.query;
    if (!review.final || !query.id) return;
    const bool chosen = choice_.query == query.id;
    ids_.add(*query.id, chosen);
    if (chosen || choice_.all) {
      begin(review.run, false);
      emit(execution_text(review, terminal()));
    } else if (!choice_.query) {
      rank(review);
    }
  }

 private:
  struct Candidate {
    bool ran_stages = false;
    int64_t duration_ms = 0;
    int64_t id = 0;
    Status status = Status::running;
    std::string description;
    std::string drawing;  // only while it is among the longest

    [[nodiscard]] auto weight() const { return std::tuple(ran_stages, duration_ms); }
  };

  void begin(const Run& run, bool is_read_whole) {
    if (!std::exchange(begun_, true)) emit(heading(run, is_read_whole));
  }

  void rank(const Review& review) {
    const Query& query = review.query;
    Candidate candidate{.ran_stages = !query.stages.empty(),
                        .duration_ms = std::max<int64_t>(query.duration_ms(), 0),
                        .id = *query.id,
                        .status = query.status,
                        .description = query.description};
    const auto place = std::ranges::upper_bound(longest_, candidate.weight(), std::greater(), &Candidate::weight);
    if (place - longest_.begin() < static_cast<int>(kPlansDrawn))
      candidate.drawing = execution_text(review, terminal());
    longest_.insert(place, std::move(candidate));
    if (longest_.size() > kPlansDrawn) longest_[kPlansDrawn].drawing = {};
    if (longest_.size() > kPlansDrawn + kExecutionsListed) longest_.pop_back();
  }

  void conclude(const Run& run) override {
    warn_of_gaps(run);
    all_ids_.add(ids_);
    if (choice_.query) return;
    begin(run, true);
    if (ids_.count == 0) emit("\nThis application ran no SQL or DataFrame query, so it has no plan.\n");
    // Commands such as CREATE VIEW are drawn only where there is nothing else.
    size_t drawn = 0;
    for (; drawn < std::min(longest_.size(), kPlansDrawn); ++drawn) {
      if (longest_[drawn].ran_stages != longest_.front().ran_stages) break;
      emit(longest_[drawn].drawing);
    }
    if (drawn < longest_.size()) emit(list_of_rest(drawn));
  }

  [[nodiscard]] std::string list_of_rest(size_t drawn) const {
    const std::span listed =
        std::span(longest_).subspan(drawn).first(std::min(longest_.size() - drawn, kExecutionsListed));
    const int64_t rest = ids_.count - static_cast<int64_t>(drawn);
    std::string text = fmt::format("\n{}{}. Draw one with --execution N, or every one with --all.\n",
                                   terminal().paint(Colour::bold, counted(rest, "more execution")),
                                   rest > std::ssize(listed) ? fmt::format(" ({} listed)", listed.size()) : "");
    text += terminal().paint(Colour::faint, "      N     time  status     description") + "\n";
    for (const Candidate& candidate : listed) {
      const std::string row =
          fmt::format("{:>7}  {:>7}  {:<9}  {}", candidate.id, format_duration(candidate.duration_ms),
                      name_of(candidate.status), candidate.description);
      text += fitted(row, terminal()) + "\n";
    }
    return text;
  }

  PlanChoice choice_;
  IdRange& all_ids_;
  IdRange ids_;
  bool begun_ = false;
  std::vector<Candidate> longest_;
};

class PlanJsonSection : public Section {
 public:
  PlanJsonSection(Report& whole, std::string path, PlanChoice choice, IdRange& all_ids)
      : Section(whole, std::move(path)), choice_(choice), all_ids_(all_ids) {}

  void on_review(const Review& review) override {
    if (!review.final || !review.query.id) return;
    const bool chosen = choice_.query == review.query.id;
    ids_.add(*review.query.id, chosen);
    if (choice_.query && !chosen) return;
    begin(review.run);
    write_explained_query(json_, review.query, review.own_findings());
    emit(json_.take());
  }

 private:
  [[nodiscard]] std::string_view separator(bool first) const override { return first ? kJsonOpening : ","; }

  void begin(const Run& run) {
    if (!std::exchange(begun_, true)) add_run_members(json_.begin_object(), run).key("executions").begin_array();
  }

  void conclude(const Run& run) override {
    warn_of_gaps(run);
    all_ids_.add(ids_);
    begin(run);
    emit(json_.end_array().end_object().take());
  }

  PlanChoice choice_;
  IdRange& all_ids_;
  IdRange ids_;
  bool begun_ = false;
  JsonWriter json_;
};

class PlanReport : public Report {
 public:
  PlanReport(Outlet destination, PlanChoice choice) : Report(std::move(destination)), choice_(choice) {}

  std::unique_ptr<BatchReceiver> open(const std::string& log_path) override {
    if (choice_.json) return std::make_unique<PlanJsonSection>(*this, log_path, choice_, ids_);
    return std::make_unique<PlanSection>(*this, log_path, choice_, ids_);
  }

  void close() override {
    if (choice_.json) close_json_document(*this);
    if (!choice_.query || ids_.has_chosen || applications == 0) return;
    const std::string found = ids_.count == 0 ? "no SQL query was run"
                              : ids_.lowest == ids_.highest
                                  ? fmt::format("the only one is {}", ids_.lowest)
                                  : fmt::format("ids run from {} to {}", ids_.lowest, ids_.highest);
    throw std::invalid_argument(fmt::format("there is no execution {}: {}", *choice_.query, found));
  }

 private:
  PlanChoice choice_;
  IdRange ids_;
};

}  // namespace

std::unique_ptr<Report> plan_report(Outlet outlet, PlanChoice choice) {
  return std::make_unique<PlanReport>(std::move(outlet), choice);
}

}  // namespace sparkwatch
