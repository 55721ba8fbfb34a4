#include "remote/hadoop_conf.hpp"

#include <fmt/format.h>
#include <pwd.h>
#include <re2/re2.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <pugixml.hpp>
#include <sstream>
#include <stdexcept>

#include "model/text.hpp"
#include "remote/location.hpp"

namespace sparkwatch {
namespace {

namespace fs = std::filesystem;

constexpr int kMostConfFiles = 100;
constexpr int kMostSubstitutions = 20;  // as in Hadoop

std::string current_key(std::string_view key) {
  if (key == "fs.default.name") return "fs.defaultFS";
  if (key == "dfs.http.address") return "dfs.namenode.http-address";
  if (key == "dfs.https.address") return "dfs.namenode.https-address";
  return std::string(key);
}

std::string_view local_name(const pugi::xml_node& element) {
  const std::string_view name = element.name();
  return name.substr(name.find(':') + 1);
}

// Hadoop 3 also takes <property name="..." value="..."/>. A comment splits a value's text in two.
std::string property_field(const pugi::xml_node& property, const char* field) {
  std::string text = property.attribute(field).value();
  for (const pugi::xml_node& piece : property.child(field)) text += piece.value();
  return std::string(trimmed(text));
}

std::string login_name() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16384> storage{};
  getpwuid_r(geteuid(), &entry, storage.data(), storage.size(), &found);
  return found == nullptr ? "" : found->pw_name;
}

}  // namespace

std::string environment_value(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string hadoop_user_name() {
  const std::string chosen = environment_value("HADOOP_USER_NAME");
  return chosen.empty() ? login_name() : chosen;
}

HadoopConf::HadoopConf(const fs::path& folder, const StoreSettings& settings) {
  for (const char* name : {"core-site.xml", "hdfs-site.xml"}) {
    std::error_code failure;
    if (!folder.empty() && (fs::exists(folder / name, failure) || failure)) read_file(folder / name);
  }
  constexpr std::string_view kPrefix = "spark.hadoop.";
  for (const auto& [key, value] : settings.spark_properties) {
    if (key.starts_with(kPrefix)) values_[current_key(key.substr(kPrefix.size()))] = value;
  }
}

HadoopConf HadoopConf::of_environment(const StoreSettings& settings) {
  const std::string folder = environment_value("HADOOP_CONF_DIR");
  return {folder.empty() ? environment_value("YARN_CONF_DIR") : folder, settings};
}

void HadoopConf::read_file(const fs::path& file) {
  if (++files_read_ > kMostConfFiles) {
    throw std::invalid_argument(
        fmt::format("{}: more than {} files are included; does one include itself?", file.native(), kMostConfFiles));
  }
  if (access(file.c_str(), R_OK) != 0) {
    throw std::invalid_argument(
        fmt::format("cannot read {}: {}", file.native(), std::generic_category().message(errno)));
  }
  pugi::xml_document document;
  if (const pugi::xml_parse_result parsed = document.load_file(file.c_str()); !parsed) {
    throw std::invalid_argument(
        fmt::format("{} is not well-formed XML at byte {}: {}", file.native(), parsed.offset, parsed.description()));
  }
  read_element(document.document_element(), file);
}

void HadoopConf::read_element(const pugi::xml_node& element, const fs::path& file) {
  constexpr int kDeepest = 32;
  int depth = 0;
  for (pugi::xml_node above = element; !above.empty(); above = above.parent()) ++depth;
  if (depth > kDeepest) throw std::invalid_argument(fmt::format("{} nests over {} deep", file.native(), kDeepest));

  if (local_name(element) == "include") return include(element, file);
  if (local_name(element) != "property") {
    for (const pugi::xml_node& child : element) read_element(child, file);
    return;
  }
  const std::string key = current_key(property_field(element, "name"));
  const std::string value = property_field(element, "value");
  if (!value.empty() && !final_keys_.contains(key)) values_[key] = value;
  if (property_field(element, "final") == "true") final_keys_.insert(key);
}

void HadoopConf::include(const pugi::xml_node& element, const fs::path& file) {
  const std::string reference = element.attribute("href").value();
  const StoreUrl url = split_url(reference);
  const fs::path target = file.parent_path() / (url.scheme == "file" ? url.path : reference);
  const pugi::xml_node fallback =
      element.find_child([](const pugi::xml_node& child) { return local_name(child) == "fallback"; });
  if (!fallback.empty() && access(target.c_str(), R_OK) != 0) return read_element(fallback, file);
  read_file(target);
}

std::optional<std::string> HadoopConf::variable(const std::string& name) const {
  static const RE2 kFromEnvironment(R"(env\.(\w+)(:?-)?(.*))", RE2::Latin1);
  if (std::string key, separator, otherwise; RE2::FullMatch(name, kFromEnvironment, &key, &separator, &otherwise)) {
    const char* value = std::getenv(key.c_str());
    if (value != nullptr && (*value != '\0' || separator != ":-")) return value;
    return separator.empty() ? std::nullopt : std::optional(otherwise);
  }
  if (name == "user.name") return login_name();
  const auto found = values_.find(current_key(name));
  return found == values_.end() ? std::nullopt : std::optional(found->second);
}

std::string HadoopConf::get(const std::string& key) const {
  static const RE2 kReference(R"((\$\{([^}$ ]+)\}))", RE2::Latin1);
  std::string value = variable(key).value_or("");
  std::string reference;
  std::string name;
  for (int count = 0; RE2::PartialMatch(value, kReference, &reference, &name); ++count) {
    if (count == kMostSubstitutions) {
      throw std::invalid_argument(fmt::format("Hadoop's {} never ends: ${{{}}} refers to itself", key, name));
    }
    const std::optional<std::string> filling = variable(name);
    if (!filling) {
      throw std::invalid_argument(fmt::format("Hadoop's {} refers to ${{{}}}, which is not set", key, name));
    }
    value.replace(value.find(reference), reference.size(), *filling);
  }
  return value;
}

std::vector<std::string> HadoopConf::get_list(const std::string& key) const {
  std::vector<std::string> items;
  std::istringstream text(get(key));
  for (std::string item; std::getline(text, item, ',');) {
    if (!trimmed(item).empty()) items.emplace_back(trimmed(item));
  }
  return items;
}

std::vector<std::string> HadoopConf::keys_under(const std::string& prefix) const {
  std::vector<std::string> keys;
  for (const auto& [key, value] : values_) {
    if (key.starts_with(prefix) && !value.empty()) keys.push_back(key);
  }
  return keys;
}

std::string on_default_file_system(const std::string& directory, const StoreSettings& settings) {
  if (!split_url(directory).scheme.empty()) return directory;
  const StoreUrl home = split_url(HadoopConf::of_environment(settings).get("fs.defaultFS"));
  if (home.scheme.empty() || home.scheme == "file") return directory;
  const fs::path path = fs::path("/user") / hadoop_user_name() / directory;
  return fmt::format("{}://{}{}", home.scheme, home.authority, path.native());
}

}  // namespace sparkwatch
