#pragma once

#include <array>
#include <string_view>
#include <utility>

#include "model/redaction.hpp"

namespace sparkwatch {

// The settings by which a user tells Spark what to hide. Spark applies them to only a part of its log.
constexpr auto kRedactionSettings = std::to_array<std::pair<std::string_view, Redactor::Target>>({
    {"spark.redaction.regex", Redactor::Target::name_or_text},
    {"spark.redaction.string.regex", Redactor::Target::text},
    {"spark.sql.redaction.options.regex", Redactor::Target::name},
    {"spark.sql.redaction.string.regex", Redactor::Target::text},
});

// What Spark logs for a value that it hides, as it does with a `spark.redaction.regex` that matches itself.
constexpr std::string_view kRedactedBySpark = "*********(redacted)";

}  // namespace sparkwatch
