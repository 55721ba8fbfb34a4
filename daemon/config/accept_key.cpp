#include "config/accept_key.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <chrono>
#include <string_view>

#include "model/text.hpp"
#include "model/units.hpp"
#include "text/manual.hpp"

namespace sparkwatch {
namespace {

constexpr size_t kMaxReasonBytes = 1024;

constexpr std::string_view kAcceptExample = R"(accept:
  - app_name: nightly-orders
    labels: {team: sales}  # optional, as are table, column and until
    kind: skew
    table: orders
    column: customer_id
    reason: One wholesaler; the job is rewritten in June
    until: 2027-06-30)";

Timestamp read_end_of_day(const YamlValue& value) {
  int year = 0;
  unsigned month = 0;
  unsigned day = 0;
  const bool has_form = RE2::FullMatch(value.text(), R"((\d{4})-(\d\d)-(\d\d))", &year, &month, &day);
  const std::chrono::year_month_day date{std::chrono::year(year), std::chrono::month(month), std::chrono::day(day)};
  if (!has_form || !date.ok()) value.fail(fmt::format("expected a date such as 2027-06-30, not `{}`", value.text()));
  return (std::chrono::sys_days(date).time_since_epoch().count() + 1) * kDayMs;
}

Acceptance read_acceptance(const YamlValue& item) {
  Acceptance entry;
  read_settings(
      item,
      {text_key("app_name", "", entry.app_name),
       labels_key("labels", "", entry.labels),
       {.key = "kind", .read = [&](const YamlValue& value) { entry.kind = read_choice(value, detector_kinds()); }},
       text_key("table", "", entry.table),
       text_key("column", "", entry.column),
       text_key("reason", "", entry.reason),
       {.key = "until", .read = [&](const YamlValue& value) { entry.ends_at = read_end_of_day(value); }}});
  if (entry.app_name.empty() || entry.kind.empty()) item.fail("an item needs `app_name` and `kind`");
  entry.reason = plain_text(trimmed(entry.reason), kMaxReasonBytes);
  if (entry.reason.empty()) item.fail("say why under `reason`; it is shown with the finding");
  return entry;
}

}  // namespace

ConfigKey accept_key(AcceptancesByName& accepted) {
  return {.key = "accept",
          .help =
              "Known findings, which send no alert and fail no --fail-on gate. They are still shown, with the reason. "
              "Reports print the line to add here. `until` is the last day, in UTC.",
          .shown = "[]",
          .read =
              [&accepted](const YamlValue& list) {
                for (const YamlValue& item : list.items()) {
                  const auto entry = std::make_shared<const Acceptance>(read_acceptance(item));
                  accepted[entry->app_name].push_back(entry);
                }
              },
          .example = kAcceptExample};
}

}  // namespace sparkwatch
