#include "app/pages.hpp"

#include <memory>

#include "config/daemon_settings.hpp"
#include "web/ui/assets.hpp"

namespace sparkwatch {
namespace {

PageAssets bundled_assets() { return {ui::script, ui::style, ui::script_hash, ui::style_hash}; }

}  // namespace

HtmlOptions html_options(const DaemonConfig& config) {
  const auto settings = std::make_shared<const DaemonSettings>(config);
  const auto history_server = [settings](const std::string& log_path) {
    return settings->links_for(settings->directory_of(directory_key(log_path))).history_server;
  };
  return {.assets = bundled_assets(), .history_server = history_server, .rule = config.alerts.rule};
}

Response page_response() {
  const PageAssets assets = bundled_assets();
  return {.content_type = "text/html; charset=utf-8",
          .body = page_opening(assets, PageData::from_api) + page_closing(assets, PageData::from_api),
          .content_security_policy = page_policy(assets, PageData::from_api)};
}

}  // namespace sparkwatch
