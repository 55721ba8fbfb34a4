#include "config/yaml_value.hpp"

#include <fmt/format.h>
#include <re2/re2.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <utility>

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

// The parser can hold a few hundred bytes for each byte of text.
constexpr size_t kLargestYamlFile = size_t{512} << 10;

// A pass over the text that builds nothing, and throws at whatever would take unbounded time or memory to load.
class GrowthCheck : public YAML::EventHandler {
 public:
  static void run(const std::string& text) {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    for (GrowthCheck check; parser.HandleNextDocument(check);) {
    }
  }

 private:
  using Mark = const YAML::Mark&;
  using Text = const std::string&;
  using Style = YAML::EmitterStyle::value;
  static constexpr size_t kDeepest = 32;
  static constexpr size_t kBytesPerValue = 32;
  static constexpr size_t kLargestExpanded = size_t{4} << 20;

  void OnDocumentStart(Mark mark) override {
    // At a token that can start nothing, yaml-cpp gives empty documents for ever.
    if (std::exchange(document_start_, mark.pos) == mark.pos) {
      throw YAML::ParserException(mark, "a stray comma or other mark that belongs to no list or mapping");
    }
    anchor_sizes_.clear();
  }
  void OnDocumentEnd() override {}
  void OnNull(Mark mark, YAML::anchor_t anchor) override { OnScalar(mark, "", anchor, ""); }
  void OnScalar(Mark mark, Text /*tag*/, YAML::anchor_t anchor, Text value) override {
    grow(mark, anchor_sizes_[anchor] = kBytesPerValue + value.size());
  }
  void OnAlias(Mark mark, YAML::anchor_t anchor) override {
    if (!anchor_sizes_.contains(anchor)) throw YAML::ParserException(mark, "an alias inside the value that it names");
    grow(mark, anchor_sizes_[anchor]);
  }
  void OnMapStart(Mark mark, Text /*tag*/, YAML::anchor_t anchor, Style /*style*/) override {
    if (open_.size() == kDeepest) throw YAML::ParserException(mark, fmt::format("nested over {} deep", kDeepest));
    open_.emplace_back(anchor, size_);
    grow(mark, kBytesPerValue);
  }
  void OnMapEnd() override {
    anchor_sizes_[open_.back().first] = size_ - open_.back().second;
    open_.pop_back();
  }
  void OnSequenceStart(Mark mark, Text tag, YAML::anchor_t anchor, Style style) override {
    OnMapStart(mark, tag, anchor, style);
  }
  void OnSequenceEnd() override { OnMapEnd(); }

  void grow(Mark mark, size_t bytes) {
    size_ += bytes;
    if (size_ > kLargestExpanded) throw YAML::ParserException(mark, "too many values, counting each use of an alias");
  }

  int document_start_ = -1;
  size_t size_ = 0;  // with aliases expanded
  std::map<YAML::anchor_t, size_t> anchor_sizes_;
  std::vector<std::pair<YAML::anchor_t, size_t>> open_;  // lists and mappings, with the size before each
};

}  // namespace

YamlValue::YamlValue(const YAML::Node& node, std::string file, int line, std::string key, std::string trail)
    : node_(std::make_shared<YAML::Node>(node)),
      file_(std::move(file)),
      line_(line),
      key_(std::move(key)),
      trail_(std::move(trail)) {}

YamlValue YamlValue::load(const std::string& path) {
  const std::string text = with_line_feeds(read_settings_file(path));
  if (text.size() > kLargestYamlFile) throw UsageError(path + " is over 512 KiB, too large for a configuration");
  std::vector<YamlValue> documents;
  try {
    GrowthCheck::run(text);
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
