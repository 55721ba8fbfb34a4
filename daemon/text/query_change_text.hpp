#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compare/comparison.hpp"
#include "text/terminal.hpp"

// The parts of a comparison's text that are about one query.
namespace sparkwatch::compare {

// " -34%", " +12%", "  41x"
std::string change_text(int64_t before, int64_t after);

// "  cores   8 -> 16", with a remark in the next column.
std::string change_row(std::string_view label, std::string_view before, std::string_view after,
                       std::string_view remark = "");
// "  time   25 s -> 8.1 s   -68%", coloured if it has moved. Figures without a trend are not alike, and get no
// percentage.
std::string figure_row(const MeasureInfo& info, int64_t before, int64_t after, std::optional<Trend> trend,
                       const Terminal& terminal);

std::string setting_lines(const std::vector<SettingChange>& changes, const Terminal& terminal);
std::string finding_lines(const FindingChange& change, const Terminal& terminal);

// "Audit parcels (execution 2)"
std::string query_title(const QueryChange& query, const Terminal& terminal);

// Whether anything but its time differs.
bool has_news(const QueryChange& query);
std::string query_change_text(const QueryChange& query, const Terminal& terminal);

}  // namespace sparkwatch::compare
