#include "config/config_key.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <filesystem>

#include "config/user_input.hpp"
#include "http/url.hpp"
#include "model/text.hpp"
#include "model/units.hpp"
#include "pipeline/labeller.hpp"
#include "remote/location.hpp"
#include "text/manual.hpp"

namespace sparkwatch {
namespace {

using Type = Threshold::Type;

constexpr size_t kCommentWidth = 100;
// Keeps sums of times, and their conversion to nanoseconds, from overflowing.
constexpr int64_t kLongestMs = 100 * 365 * kDayMs;

std::optional<double> plain_number(std::string text, char optional_suffix) {
  std::erase(text, '_');
  if (text.ends_with(optional_suffix)) text.resize(text.find_last_not_of(' ', text.size() - 2) + 1);
  double number = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && *rest == '\0' && number < 0x1p62 ? std::optional(number) : std::nullopt;
}

std::optional<double> parse_number(const std::string& text, Type type) {
  if (type == Type::size) return parse_size(text);
  if (type == Type::duration) return parse_duration_ms(text) > kLongestMs ? std::nullopt : parse_duration_ms(text);
  if (type == Type::factor) return plain_number(text, 'x');
  auto number = plain_number(text, type == Type::share ? '%' : '\0');
  if (!number) return std::nullopt;
  // "1.000" is a thousand in much of the world.
  if (type == Type::count) return *number == std::floor(*number) && !text.ends_with(".000") ? number : std::nullopt;
  if (text.ends_with('%')) *number /= 100;
  return *number <= 1 ? number : std::nullopt;
}

ConfigKey positive_key(std::string_view key, std::string help, Type type, int64_t current,
                       std::function<void(int64_t)> set) {
  return {key, std::move(help), threshold_setting(type, static_cast<double>(current)),
          [type, set = std::move(set)](const YamlValue& value) {
            const int64_t number = std::llround(read_number(value, type));
            if (number == 0) value.fail("must be above zero");
            set(number);
          }};
}

ConfigKey string_key(std::string_view key, std::string help, std::string& text, std::string (*read)(const YamlValue&)) {
  return {key, std::move(help), yaml_quoted(text),
          [&text, read](const YamlValue& value) { text = value.text().empty() ? "" : read(value); }};
}

std::string each_line(std::string_view prefix, std::string_view text) {
  std::string lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    lines.append(line.empty() ? "" : prefix).append(line).append("\n");
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return lines;
}

std::string yaml_of(const ConfigKey& setting) {
  std::string text = each_line("# ", wrapped(setting.help, kCommentWidth, 0)) + each_line("#   ", setting.example);
  text.append(setting.key).append(":");
  if (setting.read) return text + (setting.shown.starts_with('\n') ? "" : " ") + setting.shown + "\n";
  text += '\n';
  for (const ConfigKey& member : setting.members) {
    const bool set_apart = !member.read && &member != &setting.members.front();
    text += (set_apart ? "\n" : "") + each_line("  ", yaml_of(member));
  }
  return text;
}

}  // namespace

void read_settings(const YamlValue& mapping, const ConfigKeys& settings) {
  for (const YamlValue& member : mapping.members()) {
    const auto setting = std::ranges::find(settings, member.key(), &ConfigKey::key);
    if (setting == settings.end()) {
      std::vector<std::string_view> keys;
      for (const ConfigKey& known : settings) keys.push_back(known.key);
      member.fail(fmt::format("unknown key; the nearest valid one is `{}`", nearest(member.key(), keys)));
    }
    if (setting->read) {
      setting->read(member);
    } else {
      read_settings(member, setting->members);
    }
  }
}

std::string annotated_yaml(const ConfigKeys& settings) {
  std::string text;
  for (const ConfigKey& setting : settings) text += "\n" + yaml_of(setting);
  return text;
}

ConfigKey duration_key(std::string_view key, std::string help, int64_t& ms) {
  return positive_key(key, std::move(help), Type::duration, ms, [&ms](int64_t value) { ms = value; });
}

ConfigKey duration_key(std::string_view key, std::string help, std::chrono::milliseconds& duration) {
  return positive_key(key, std::move(help), Type::duration, duration.count(),
                      [&duration](int64_t ms) { duration = std::chrono::milliseconds(ms); });
}

ConfigKey size_key(std::string_view key, std::string help, int64_t& bytes) {
  return positive_key(key, std::move(help), Type::size, bytes, [&bytes](int64_t value) { bytes = value; });
}

ConfigKey count_key(std::string_view key, std::string help, int64_t& count) {
  return positive_key(key, std::move(help), Type::count, count, [&count](int64_t value) { count = value; });
}

ConfigKey text_key(std::string_view key, std::string help, std::string& text) {
  return string_key(key, std::move(help), text, [](const YamlValue& value) { return value.text(); });
}

ConfigKey path_key(std::string_view key, std::string help, std::string& path) {
  return string_key(key, std::move(help), path, read_path);
}

ConfigKey labels_key(std::string_view key, std::string help, std::map<std::string, std::string>& labels) {
  return {key, std::move(help), "{}", [&labels](const YamlValue& mapping) {
            for (const YamlValue& label : mapping.members()) {
              if (const auto problem = label_name_problem(label.key())) label.fail(*problem);
              if (label.text().empty()) label.fail("expected a value");
              labels[label.key()] = label.text();
            }
          }};
}

ConfigKey url_key(std::string_view key, std::string help, std::string& url) {
  return string_key(key, std::move(help), url, read_url);
}

double read_number(const YamlValue& value, Type type) {
  constexpr std::array kExpected{
      "a size such as 256MB or 1.5g", "a duration with its unit, such as 500ms, 30s, 5m, 2h or 7d",
      "a whole number such as 100000", "a factor such as 5 or 2.5", "a share from 0 to 1, or a percentage such as 20%"};
  const std::string text = value.text();
  const auto number = parse_number(text, type);
  if (number >= 0) return *number;
  value.fail(fmt::format("expected {}, not {}", kExpected.at(static_cast<size_t>(type)),
                         text.empty() ? "nothing" : "`" + text + "`"));
}

std::string read_pattern(const YamlValue& value) {
  std::string text = value.text();
  // `etl-*` is a valid expression too, but one that silently matches nothing that was meant.
  if (text.starts_with('*') || text.ends_with("-*") || text.ends_with("_*")) {
    value.fail(fmt::format("`{}` looks like a shell pattern; in a regular expression, any text is `.*`", text));
  }
  if (const RE2 pattern(text, RE2::Quiet); !pattern.ok())
    value.fail("not a valid regular expression: " + pattern.error());
  return text;
}

bool read_flag(const YamlValue& value) {
  if (RE2::FullMatch(value.text(), "(?i)true|yes|on")) return true;
  if (RE2::FullMatch(value.text(), "(?i)false|no|off")) return false;
  value.fail(fmt::format("expected true or false, not `{}`", value.text()));
}

std::string read_choice(const YamlValue& value, const std::vector<std::string_view>& choices) {
  std::string text = value.text();
  if (text.empty()) value.fail(fmt::format("expected a value, such as `{}`", choices.front()));
  std::ranges::transform(text, text.begin(), [](unsigned char letter) { return std::tolower(letter); });
  if (std::ranges::find(choices, text) != choices.end()) return text;
  value.fail(fmt::format("unknown value `{}`; the nearest valid one is `{}`", value.text(), nearest(text, choices)));
}

std::string read_location(const YamlValue& value) {
  std::string path = value.text();
  if (path.empty()) value.fail("expected a path");
  if (const char* home = std::getenv("HOME"); home != nullptr && path.starts_with("~/")) path.replace(0, 1, home);
  try {
    return normal_location(path, std::filesystem::path(value.file()).parent_path());
  } catch (const UsageError& error) {
    value.fail(error.what());
  }
}

std::string read_path(const YamlValue& value) {
  std::string path = read_location(value);
  if (is_remote(path)) value.fail("expected a local path");
  return path;
}

std::string read_url(const YamlValue& value) {
  if (const auto problem = url_problem(value.text())) value.fail(*problem);
  return value.text();
}

std::optional<std::string> url_problem(const std::string& url) {
  // Strict, because Alertmanager refuses a whole batch over one link that is no URI.
  const Url parsed = parse_url(url).value_or(Url{});
  const bool is_web = (parsed.scheme == "http" || parsed.scheme == "https") && !parsed.host.empty();
  if (is_web && !parsed.has_login && !parsed.has_query_or_fragment) return std::nullopt;
  if (contains(url, "@")) return "a URL must not hold a password, since URLs are logged and shown";
  return fmt::format("expected a URL such as http://host:port or https://host/path, not `{}`", url);
}

std::string yaml_quoted(std::string_view text) {
  std::string escaped(text);
  RE2::GlobalReplace(&escaped, "'", "''");
  return "'" + escaped + "'";
}

}  // namespace sparkwatch
