#include "config/yaml_value.hpp"

#include <fmt/format.h>
#include <re2/re2.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>

#include "config/user_input.hpp"

namespace sparkwatch {
namespace {

// yaml-cpp takes a lone CR for part of the line, so a file of those that starts with a comment would seem empty.
std::string with_line_feeds(std::string text) {
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  return text;
}

// The parser's own words do not name the slips that cannot be seen.
std::string_view likely_cause(const std::string& text) {
  if (RE2::PartialMatch(text, "(?m)^ *\t")) return "; indent with spaces, not tabs";
  if (RE2::PartialMatch(text, "(?m)^[^#\n]*\u00a0"))
    return "; there is a no-break space where a plain one may be meant";
  return text.starts_with("```") ? "; remove the Markdown fence" : "";
}

}  // namespace

YamlValue::YamlValue(const YAML::Node& node, std::string file, int line, std::string key, std::string trail)
    : node_(std::make_shared<YAML::Node>(node)),
      file_(std::move(file)),
      line_(line),
      key_(std::move(key)),
      trail_(std::move(trail)) {}

YamlValue YamlValue::load(const std::string& path) {
  const std::string text = with_line_feeds(read_settings_file(path));
  std::vector<YamlValue> documents;
  try {
    for (const YAML::Node& document : YAML::LoadAll(text)) {
      if (!document.IsNull()) documents.push_back({document, path, document.Mark().line + 1, "", ""});
    }
  } catch (const YAML::Exception& error) {
    throw UsageError(
        fmt::format("{}:{}: not valid YAML: {}{}", path, error.mark.line + 1, error.msg, likely_cause(text)));
  }
  if (documents.size() > 1) documents[1].fail("a second YAML document starts here; put all settings in one");
  return documents.empty() ? YamlValue(YAML::Node(), path, 1, "", "") : documents.front();
}

bool YamlValue::is_mapping() const { return node_->IsMap(); }

std::vector<YamlValue> YamlValue::members() const {
  if (node_->IsNull()) return {};
  if (!is_mapping()) fail("expected `key: value` lines, with a space after each colon");
  std::vector<YamlValue> members;
  std::map<std::string, int> lines;
  for (const auto& entry : *node_) {
    const std::string key = entry.first.Scalar();
    const int line = entry.first.Mark().line + 1;
    members.push_back({entry.second, file_, line, key, trail_.empty() ? key : trail_ + "." + key});
    if (const auto [first, added] = lines.emplace(key, line); !added) {
      members.back().fail(fmt::format("already set on line {}", first->second));
    }
  }
  return members;
}

std::vector<YamlValue> YamlValue::items() const {
  if (node_->IsNull()) return {};
  if (node_->IsScalar()) return {*this};
  if (is_mapping()) fail("expected a list, with `- ` before each item");
  std::vector<YamlValue> items;
  for (const YAML::Node& item : *node_) {
    items.push_back({item, file_, item.IsNull() ? line_ : item.Mark().line + 1, key_, trail_});
  }
  return items;
}

std::string YamlValue::text() const {
  if (node_->IsNull()) return {};
  if (!node_->IsScalar())
    fail(is_mapping() ? "expected one value, not `key: value` lines" : "expected one value, not a list");
  return node_->Scalar();
}

void YamlValue::fail(std::string_view problem) const {
  throw UsageError(fmt::format("{}:{}: {}{}{}", file_, line_, trail_, trail_.empty() ? "" : ": ", problem));
}

}  // namespace sparkwatch
