#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/finding.hpp"
#include "model/query.hpp"
#include "text/terminal.hpp"

namespace sparkwatch {

struct PlanNote {
  Colour colour;
  std::string text;
};

// What a drawn plan says of its stages and findings. Each is handed out once, so the rest can follow the drawing.
class PlanNotes {
 public:
  PlanNotes(const Query& query, std::span<const Finding> findings);

  // For the stages whose topmost operator this is: "stage 3: 200 tasks, median 1.2 s, slowest 40 s".
  std::vector<PlanNote> take_stages(const Node& node);
  std::vector<PlanNote> take_findings(const Node& node);
  std::vector<PlanNote> take_rest();

 private:
  std::vector<PlanNote> take_stages(std::span<const int32_t> ids);

  std::map<int32_t, const Stage*> stages_;
  std::vector<const Finding*> findings_;
};

}  // namespace sparkwatch
