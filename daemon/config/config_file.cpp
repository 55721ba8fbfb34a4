#include "config/config_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "config/config_key.hpp"
#include "config/tuning_rules.hpp"
#include "text/manual.hpp"

namespace sparkwatch {
namespace {

constexpr std::string_view kPreamble =
    R"(# sparkwatch's settings, each at its default. No file is needed: copy the keys that you want to change
# and pass --config FILE. `sparkwatch default-config` prints this text.
#
# Sizes are in powers of 1024 (256MB, 1.5g) and durations need a unit (500ms, 30s, 5m, 2h, 7d).
# A relative path starts from this file's directory. Flags on the command line win over this file.
)";

constexpr std::string_view kDirectoriesExample = R"(directories:
  - /var/log/spark-events
  - path: s3a://eu-logs/spark-events
    labels: {cluster: eu}
    history_server_url: https://history.eu.example.com)";

constexpr std::string_view kAlertmanagersExample = R"(alertmanagers:
  - http://localhost:9093
  - url: https://alerts.example.com
    username: sparkwatch
    password_file: alerts.password  # or bearer_token_file, without username
    ca_file: ca.pem
    cert_file: client.pem
    key_file: client.key
    timeout: 10s)";

constexpr std::string_view kLabelRulesExample = R"(from_patterns:
  - {label: team, app_name: '(ads|risk)-.*', value: '\1'}
  - {label: team, user: 'svc-ml.*', value: ml}
  - {label: team, queue: 'root\.(\w+).*', value: '\1'})";

// A list in the file replaces the default list.
template <typename Item>
auto list_reader(std::vector<Item>& list, Item (*read_item)(const YamlValue&)) {
  return [&list, read_item](const YamlValue& value) {
    list.clear();
    for (const YamlValue& item : value.items()) list.push_back(read_item(item));
  };
}

WatchedDirectory read_directory(const YamlValue& item) {
  if (!item.is_mapping()) return {.path = read_location(item)};
  WatchedDirectory directory;
  const auto read_where = [&](const YamlValue& value) { directory.path = read_location(value); };
  read_settings(item, {{.key = "path", .read = read_where},
                       labels_key("labels", "", directory.labels),
                       url_key("history_server_url", "", directory.history_server_url)});
  if (directory.path.empty()) item.fail("a directory needs `path`");
  return directory;
}

AlertmanagerPeer read_alertmanager(const YamlValue& item) {
  if (!item.is_mapping()) return {.url = read_url(item)};
  AlertmanagerPeer peer;
  read_settings(item, {url_key("url", "", peer.url), text_key("username", "", peer.username),
                       path_key("password_file", "", peer.password_file),
                       path_key("bearer_token_file", "", peer.bearer_token_file), path_key("ca_file", "", peer.ca_file),
                       path_key("cert_file", "", peer.cert_file), path_key("key_file", "", peer.key_file),
                       duration_key("timeout", "", peer.timeout_ms)});
  if (peer.url.empty()) item.fail("an Alertmanager needs `url`");
  if (peer.username.empty() != peer.password_file.empty()) item.fail("`username` and `password_file` go together");
  if (peer.cert_file.empty() != peer.key_file.empty()) item.fail("`cert_file` and `key_file` go together");
  if (!peer.username.empty() && !peer.bearer_token_file.empty())
    item.fail("give `username` or `bearer_token_file`, not both");
  return peer;
}

NameRule read_name_rule(const YamlValue& item) {
  NameRule rule;
  read_settings(item, {text_key("pattern", "", rule.pattern), text_key("replacement", "", rule.replacement)});
  if (rule.pattern.empty()) item.fail("a rule needs `pattern`");
  if (const auto problem = name_rule_problem(rule)) item.fail(*problem);
  return rule;
}

LabelRule read_label_rule(const YamlValue& item) {
  LabelRule rule;
  int patterns = 0;
  const auto source_key = [&](std::string_view key, LabelRule::Source source) {
    return ConfigKey{.key = key, .read = [&rule, &patterns, source](const YamlValue& value) {
                       rule.source = source;
                       rule.pattern = read_pattern(value);
                       ++patterns;
                     }};
  };
  read_settings(item, {text_key("label", "", rule.label), text_key("value", "", rule.value),
                       source_key("app_name", LabelRule::Source::app_name), source_key("user", LabelRule::Source::user),
                       source_key("queue", LabelRule::Source::queue)});
  if (rule.label.empty() || rule.value.empty() || rule.pattern.empty() || patterns != 1) {
    item.fail("a rule needs `label`, `value`, and one of `app_name`, `user` and `queue`");
  }
  if (const auto problem = label_name_problem(rule.label)) item.fail(*problem);
  if (const auto problem = name_rule_problem({rule.pattern, rule.value})) item.fail(*problem);
  return rule;
}

Network read_network(const YamlValue& item) {
  const auto network = Network::parse(item.text());
  if (!network)
    item.fail(fmt::format("expected an IP address or a network, such as 10.0.0.0/8, not `{}`", item.text()));
  return *network;
}

ConfigKey price_key(std::string_view key, double& price) {
  return {key, "", fmt::to_string(price),
          [&price](const YamlValue& value) { price = read_number(value, Threshold::Type::factor); }};
}

ConfigKeys server_keys(ServerOptions& server) {
  const auto read_listen = [&server](const YamlValue& value) {
    const auto address = ListenAddress::parse(value.text());
    if (!address) value.fail(fmt::format("expected HOST:PORT, such as 127.0.0.1:18090, not `{}`", value.text()));
    server.listen = *address;
  };
  return {
      {"listen",
       "On an address other than loopback, only /metrics and the health checks are served until password_file, "
       "credentials_file or trusted_proxies is set.",
       yaml_quoted(server.listen.text()), read_listen},
      url_key("external_url", "Where people reach this server, for links in alerts.", server.external_url),
      path_key("password_file", "The password of the user `sparkwatch`. If the file is missing, one is generated.",
               server.password_file),
      path_key("credentials_file", "Other users: `user:hash` lines, as `htpasswd -B` writes them.",
               server.credentials_file),
      {"trusted_proxies", "Addresses or networks of a proxy that signs users in. Its requests need no password.", "[]",
       list_reader(server.trusted_proxies, read_network)},
      path_key("tls_certificate_file", "To serve HTTPS, set this and tls_key_file to PEM files.",
               server.tls_certificate_file),
      path_key("tls_key_file", "", server.tls_key_file),
      duration_key("timeout", "How long a client may take to send a request, or to take a response.", server.timeout),
      count_key("max_connections", "At this many connections, the one that has been idle longest is closed.",
                server.max_connections)};
}

ConfigKeys alert_keys(AlertOptions& alerts) {
  const auto read_kinds = [&alerts](const YamlValue& list) {
    alerts.rule.kinds.clear();
    for (const YamlValue& item : list.items()) alerts.rule.kinds.insert(read_choice(item, detector_kinds()));
  };
  const auto read_severity = [&alerts](const YamlValue& value) {
    alerts.rule.min_severity = *severity_named(read_choice(value, {"info", "warning", "critical"}));
  };
  const auto read_min_lost = [&alerts](const YamlValue& value) {
    alerts.rule.min_lost_ms = std::llround(read_number(value, Threshold::Type::duration));
  };
  const auto read_core_hours = [&alerts](const YamlValue& value) {
    alerts.rule.min_lost_core_hours.reset();
    if (value.text() != "off") alerts.rule.min_lost_core_hours = read_number(value, Threshold::Type::factor);
  };
  const std::optional<double> core_hours = alerts.rule.min_lost_core_hours;
  return {{"kinds",
           "The kinds of finding that send an alert when they lose `min_lost`. Failed runs, overruns and lagging "
           "streams always do.",
           fmt::format("[{}]", fmt::join(alerts.rule.kinds, ", ")), read_kinds},
          {"min_severity", "The lowest severity that sends an alert: info, warning or critical.",
           name_of(alerts.rule.min_severity), read_severity},
          {"min_lost", "The minimum time that the fix would save. With 0s, any loss sends an alert.",
           threshold_setting(Threshold::Type::duration, static_cast<double>(alerts.rule.min_lost_ms)), read_min_lost},
          {"min_lost_core_hours",
           "A problem of any kind also sends an alert when it has wasted this many core-hours within a day, if that is "
           "a fifth of its job's core time. Set `off` to disable this.",
           core_hours ? fmt::to_string(*core_hours) : "off", read_core_hours},
          duration_key("hold",
                       "How long an alert stays firing. Keep it above Alertmanager's group_wait plus group_interval.",
                       alerts.hold_ms),
          duration_key("recurrence_window",
                       "If a problem comes back within this time, its alert keeps firing from one run to the next.",
                       alerts.recurrence_window_ms),
          duration_key("repeat_after",
                       "The same problem sends no new alert for this long, unless it comes back after a clean run, its "
                       "cost doubles or its severity rises.",
                       alerts.repeat_after_ms),
          count_key("max_new_per_hour", "The limit on new alerts of each severity. One summary alert counts the rest.",
                    alerts.max_new_per_hour)};
}

ConfigKeys label_keys(LabelOptions& labels) {
  std::string rules;
  for (const NameRule& rule : labels.app_name_rules) {
    rules +=
        fmt::format("\n  - pattern: {}\n    replacement: {}", yaml_quoted(rule.pattern), yaml_quoted(rule.replacement));
  }
  return {labels_key("from_properties",
                     "Labels for metrics and alerts, taken from Spark properties: {queue: spark.yarn.queue}.",
                     labels.from_properties),
          {.key = "from_patterns",
           .help = "Labels for jobs whose whole `app_name`, `user` or `queue` matches an RE2 pattern. The first match "
                   "wins, but a label from a property wins over any pattern.",
           .shown = "[]",
           .read = list_reader(labels.from_patterns, read_label_rule),
           .example = kLabelRulesExample},
          {"app_name_rules",
           "Applied in order to spark.app.name, so that every run of a job has the same app_name label. Patterns are "
           "RE2, and a replacement may use \\1 to \\9.",
           rules, list_reader(labels.app_name_rules, read_name_rule)}};
}

ConfigKeys redaction_keys(Redactor& redactor) {
  const auto reader = [&redactor](Redactor::Target target) {
    return [&redactor, target](const YamlValue& list) {
      for (const YamlValue& item : list.items()) {
        if (!redactor.add(item.text(), target)) item.fail("this is not an RE2 regular expression");
      }
    };
  };
  return {{"patterns", "Text that matches one of these is masked.", "[]", reader(Redactor::Target::text)},
          {"option_names", "If the name of an option or a property matches one of these, its value is masked.", "[]",
           reader(Redactor::Target::name)}};
}

ConfigKeys all_keys(DaemonConfig& config, TuningRules& tuning) {
  ConfigKeys keys{
      {.key = "directories",
       .help = "Event-log directories or URLs, used when the command line names none.",
       .shown = "[]",
       .read = list_reader(config.directories, read_directory),
       .example = kDirectoriesExample},
      path_key("state_dir", "Where `watch` keeps its state. Empty means $XDG_STATE_HOME/sparkwatch.", config.state_dir),
      url_key("history_server_url", "Where people reach the History Server, for links in alerts.",
              config.history_server_url),
      {.key = "watch",
       .members = {duration_key("poll_interval", "How often live logs are checked for new bytes.",
                                config.watching.poll_interval),
                   duration_key("remote_poll_interval",
                                "The shortest such interval for a bucket or HDFS. A longer one makes fewer requests.",
                                config.watching.remote_poll_interval),
                   duration_key(
                       "idle_timeout",
                       "An unfinished log that has not grown for this long is given up, and reported as it stands.",
                       config.watching.idle_timeout)}},
      {.key = "server", .members = server_keys(config.server)},
      {.key = "alertmanagers",
       .help = "Every alert goes to each of these.",
       .shown = "[]",
       .read = list_reader(config.alertmanagers, read_alertmanager),
       .example = kAlertmanagersExample},
      {.key = "alerts", .members = alert_keys(config.alerts)},
      {.key = "labels", .members = label_keys(config.labels)},
      {.key = "redaction",
       .help = "What to mask in a log's text besides credentials, as RE2 regular expressions.",
       .members = redaction_keys(config.analysis.redactor)},
      {.key = "metrics",
       .members = {count_key("max_app_names",
                             "How many jobs get series of their own. Those that lose the least time are summed under "
                             "app_name=\"other\". Alerts are not affected.",
                             config.metrics.max_app_names),
                   duration_key("expire_after", "A job's series are dropped when it has not been seen for this long.",
                                config.metrics.expire_after_ms)}},
      {.key = "prices",
       .help = "What executors cost. Reports give amounts of money only if a price is above 0.",
       .members = {price_key("core_hour", config.analysis.prices.core_hour),
                   price_key("gib_hour", config.analysis.prices.gib_hour),
                   text_key("currency", "", config.analysis.prices.currency)}},
      {.key = "retention",
       .help = "The oldest findings are removed from the state once either limit is passed.",
       .members = {duration_key("max_age", "", config.retention.max_age_ms),
                   size_key("max_size", "", config.retention.max_bytes)}}};
  for (ConfigKey& key : tuning.settings()) keys.push_back(std::move(key));
  return keys;
}

}  // namespace

DaemonConfig read_config(const std::string& path) {
  DaemonConfig config;
  const auto tuning = std::make_shared<TuningRules>();
  const YamlValue file = YamlValue::load(path);
  read_settings(file, all_keys(config, *tuning));
  for (const YamlValue& member : file.members()) {
    if (member.key() == "server" && config.server.tls_certificate_file.empty() != config.server.tls_key_file.empty()) {
      member.fail("`tls_certificate_file` and `tls_key_file` go together");
    }
  }
  config.analysis.tuning = [tuning](const Run& run) { return tuning->tuning_for(run); };
  return config;
}

std::string default_config_text() {
  DaemonConfig config;
  TuningRules tuning;
  return std::string(kPreamble) + annotated_yaml(all_keys(config, tuning));
}

}  // namespace sparkwatch
