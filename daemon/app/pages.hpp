#pragma once

#include "config/daemon_config.hpp"
#include "report/formats.hpp"
#include "web/server.hpp"

// Hands the bundled pages to the report and to the server.
namespace sparkwatch {

HtmlOptions html_options(const DaemonConfig& config);

Response page_response();

}  // namespace sparkwatch
