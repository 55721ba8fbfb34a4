#include "app/pages.hpp"

#include "exporters/labels.hpp"
#include "web/ui/assets.hpp"

namespace sparkwatch {
namespace {

PageAssets bundled_assets() { return {ui::script, ui::style, ui::script_hash, ui::style_hash}; }

}  // namespace

HtmlOptions html_options(const DaemonConfig& config) {
  return {
      .assets = bundled_assets(),
      .history_server = base_url(config.history_server_url),
      .app_name = [labeller = Labeller(config.labels)](const std::string& name) { return labeller.app_name(name); }};
}

Response page_response() {
  const PageAssets assets = bundled_assets();
  return {.content_type = "text/html; charset=utf-8",
          .body = page_opening(assets, PageData::from_api) + page_closing(assets, PageData::from_api),
          .content_security_policy = page_policy(assets, PageData::from_api)};
}

}  // namespace sparkwatch
