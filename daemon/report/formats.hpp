#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "pipeline/notification_rule.hpp"
#include "report/html_shell.hpp"
#include "report/report.hpp"
#include "report/storing_report.hpp"
#include "store/fleet.hpp"

namespace sparkwatch {

std::unique_ptr<Report> json_report(Outlet outlet);
std::unique_ptr<Report> markdown_report(Outlet outlet);
std::unique_ptr<Report> text_report(Outlet outlet, NotificationRule rule);

// For `jobs`: runs are judged by their jobs' histories.
struct ReportHistory {
  AnalysisOptions analysis;
  FleetFilter fleet;
};

struct HtmlOptions {
  PageAssets assets;
  HistoryServerOf history_server;
  NotificationRule rule;
  std::optional<ReportHistory> history;
};

std::unique_ptr<Report> html_report(Outlet outlet, HtmlOptions options);

// With neither field set, each log's longest queries are drawn and the next longest are listed. JSON has all.
struct PlanChoice {
  std::optional<int64_t> query;
  bool all = false;
  bool json = false;
};

// Its `close` throws std::invalid_argument if logs were read and none had the chosen execution.
std::unique_ptr<Report> plan_report(Outlet outlet, PlanChoice choice);

}  // namespace sparkwatch
