#pragma once

#include <span>
#include <vector>

#include "detectors/candidate.hpp"
#include "detectors/inspect.hpp"
#include "replay/savings.hpp"

namespace sparkwatch {

// Says what the fixes of one query's findings would save, by replaying its stages beside those of other queries.
class Pricing {
 public:
  // While the query runs, only `latest` stages and those beside or after them are replayed. Empty means all of it.
  Pricing(const Subject& subject, std::span<const StageRef> latest, std::span<const Candidate> findings);

  // Sets the cost of each finding that has a fix. A root among them pays for its effects too.
  void price(std::span<Candidate> findings) const;
  // Hands the fixes on to the run's outline.
  void keep_fixes(std::span<const Candidate> findings) const;

 private:
  void limit_delays(std::span<Candidate* const> findings, std::span<const Fix> fixes) const;
  [[nodiscard]] double share_of_cluster() const;

  const Subject& subject_;
  std::vector<StageOutline> stages_;
  Period period_;
  std::vector<StageOutline> neighbours_;
  Schedule schedule_;
};

// Writes savings into their findings, and has the finding that is most likely to notify speak for each group.
void set_costs(std::span<Candidate* const> findings, std::span<const Saving> savings, double share_of_cores = 1);

}  // namespace sparkwatch
