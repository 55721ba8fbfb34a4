#include "report/html_shell.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "detectors/detector.hpp"

namespace sparkwatch {
namespace {

// [["fanout","Fan-out"], ...]. Both are our own constants, and need no escaping.
std::string kind_names_json() {
  std::vector<std::string> pairs;
  for (const Detector* detector : all_detectors())
    pairs.push_back(fmt::format(R"(["{}","{}"])", detector->kind, detector->name));
  return fmt::format("[{}]", fmt::join(pairs, ","));
}

}  // namespace

std::string page_policy(const PageAssets& assets, PageData data) {
  return fmt::format(
      "default-src 'none'; script-src '{}'; style-src '{}'; img-src data:; base-uri 'none'; form-action 'none'{}",
      assets.script_hash, assets.style_hash, data == PageData::from_api ? "; connect-src 'self'" : "");
}

std::string page_opening(const PageAssets& assets, PageData data) {
  return fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>sparkwatch</title>
<link rel="icon" href="data:,">
<style>{}</style>
<body data-kinds='{}'><noscript>These pages need JavaScript.</noscript>{})",
                     page_policy(assets, data), assets.style, kind_names_json(),
                     data == PageData::embedded ? R"(<script type="application/json" id="report">)" : "");
}

std::string page_closing(const PageAssets& assets, PageData data) {
  return fmt::format("{}<script>{}</script>\n", data == PageData::embedded ? "</script>" : "", assets.script);
}

std::string embeddable(std::string_view json) {
  std::string safe;
  safe.reserve(json.size());
  for (size_t angle = json.find('<'); angle != std::string_view::npos; angle = json.find('<')) {
    safe.append(json.substr(0, angle)).append("\\u003c");
    json.remove_prefix(angle + 1);
  }
  return safe.append(json);
}

}  // namespace sparkwatch
