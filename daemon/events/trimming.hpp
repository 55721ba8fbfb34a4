#pragma once

#include <string>
#include <string_view>

// Most of a log's bytes are members that nothing reads, and indexing them is what a parse costs. These functions leave
// such members out beforehand, where they stand exactly as Spark writes them. Each pattern holds an unescaped quote,
// so it cannot match inside a string, and whatever has another shape is kept for the parser to judge. A line must have
// the parser's padding after it.
namespace sparkwatch::events {

// A copy that can be parsed later, without the plan's printed form, which is most of the line and has no figures.
std::string plan_copy(std::string_view line);

// Without Spark's internal accumulators, which repeat the task's metrics, and without the others' running totals,
// flags and most names. The result is in `storage`, with the parser's padding. A brace within a vendor's string can
// leave it malformed, and the caller must then parse the line itself.
std::string_view trimmed_task_end(std::string_view line, std::string& storage);

// Each stage is cut off where its RDDs begin. If members are in another order, that can take too much: the caller must
// check that it found all it needs. The result is the line itself, or in `storage` with the parser's padding.
std::string_view trimmed_job_start(std::string_view line, std::string& storage);

}  // namespace sparkwatch::events
