#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace YAML {
class Node;
}

namespace sparkwatch {

// A part of a YAML file that knows where it stands. Whatever is not of the shape asked for throws a UsageError that
// names the file, the line and the key. A key with nothing after it counts as an empty mapping, list or text.
class YamlValue {
 public:
  static YamlValue load(const std::string& path);

  [[nodiscard]] bool is_mapping() const;
  [[nodiscard]] std::vector<YamlValue> members() const;  // refuses a repeated key
  [[nodiscard]] std::vector<YamlValue> items() const;    // a lone value is a list of one
  [[nodiscard]] std::string text() const;

  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] const std::string& file() const { return file_; }

  [[noreturn]] void fail(std::string_view problem) const;

 private:
  YamlValue(const YAML::Node& node, std::string file, int line, std::string key, std::string trail);

  std::shared_ptr<const YAML::Node> node_;
  std::string file_;
  int line_;
  std::string key_;
  std::string trail_;  // "detectors.skew.min_bytes"
};

}  // namespace sparkwatch
