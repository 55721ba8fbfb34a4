#include "app/api.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <iterator>
#include <sstream>

#include "api/answers.hpp"
#include "api/fleet_json.hpp"
#include "api/json_writer.hpp"
#include "api/run_verdict.hpp"
#include "api/stored_comparison.hpp"
#include "app/mcp_transports.hpp"
#include "app/pages.hpp"
#include "config/user_input.hpp"
#include "detectors/detector.hpp"
#include "model/redaction.hpp"
#include "model/text.hpp"
#include "pipeline/clock.hpp"

namespace sparkwatch {
namespace {

constexpr int64_t kUsualLimit = 100;
constexpr int64_t kMaxLimit = 1000;
constexpr size_t kMostSearchWords = 20;
constexpr const char* kJson = "application/json";

using Lookup = std::function<std::string(Database&, const NotificationRule&)>;

template <typename Number>
std::optional<Number> whole_number(std::string_view text, int base = 10) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

template <typename Value>
Value required(const std::optional<Value>& value, const std::string& otherwise) {
  if (!value) throw UsageError(otherwise);
  return *value;
}

// A request's parameters. Everything here throws UsageError.
class Parameters {
 public:
  Parameters(const Request& request, std::initializer_list<std::string_view> known) : request_(request) {
    for (const auto& [name, value] : request.query) {
      if (std::ranges::count(known, name) > 0) continue;
      throw UsageError(fmt::format("unknown parameter `{}`; there are {}", name, fmt::join(known, ", ")));
    }
  }

  std::optional<std::string> operator[](std::string_view name) const {
    const auto found = request_.query.find(name);
    return found == request_.query.end() ? std::nullopt : std::optional(found->second);
  }

  [[nodiscard]] Search search() const {
    std::istringstream words(case_folded((*this)["search"].value_or("")));
    Search search{.words = {std::istream_iterator<std::string>(words), {}}, .after = cursor(), .limit = limit()};
    if (search.words.size() > kMostSearchWords)
      throw UsageError(fmt::format("`search` takes up to {} words", kMostSearchWords));
    return search;
  }

  [[nodiscard]] Timestamp since() const {
    const auto age = (*this)["max_age"];
    if (!age) return INT64_MIN;
    const int64_t age_ms = parse_duration_ms(*age).value_or(-1);
    if (age_ms < 0) throw UsageError("`max_age` must be a time such as 24h or 7d");
    return wall_clock() - age_ms;
  }

  [[nodiscard]] std::optional<std::string> label() const {
    auto label = (*this)["label"];
    if (label && !contains(*label, "=")) throw UsageError("`label` must be NAME=VALUE");
    return label;
  }

  [[nodiscard]] Severity min_severity(const char* usual) const {
    return required(severity_named((*this)["min_severity"].value_or(usual)),
                    "`min_severity` must be info, warning or critical");
  }

  [[nodiscard]] uint64_t run(std::string_view name = "application") const {
    return required(whole_number<uint64_t>((*this)[name].value_or(""), 16),
                    fmt::format("`{}` must be an application's `key`, which is 16 hexadecimal digits", name));
  }

 private:
  [[nodiscard]] size_t limit() const {
    const auto text = (*this)["limit"];
    const int64_t limit = text ? whole_number<int64_t>(*text).value_or(0) : kUsualLimit;
    if (limit < 1 || limit > kMaxLimit) throw UsageError(fmt::format("`limit` must be from 1 to {}", kMaxLimit));
    return static_cast<size_t>(limit);
  }

  [[nodiscard]] Cursor cursor() const {
    Cursor cursor;
    const auto text = (*this)["cursor"];
    if (!text) return cursor;
    std::istringstream parts(*text);
    char separator = 0;
    parts >> cursor.group >> separator >> cursor.value >> separator >> cursor.row;
    if (cursor_text(cursor) != *text) throw UsageError("`cursor` must be the `next_cursor` of an earlier page");
    return cursor;
  }

  const Request& request_;
};

Lookup findings_lookup(const Request& request) {
  const Parameters given(
      request, {"order", "application_id", "app_name", "kind", "min_severity", "max_age", "search", "limit", "cursor"});
  const std::string order = given["order"].value_or("newest");
  if (order != "newest" && order != "worst") throw UsageError("`order` must be newest or worst");
  FindingFilter filter{.application_id = given["application_id"],
                       .app_name = given["app_name"],
                       .kind = given["kind"],
                       .min_severity = given.min_severity("info"),
                       .observed_since = given.since(),
                       .order = order == "worst" ? FindingOrder::worst : FindingOrder::newest,
                       .search = given.search()};
  if (filter.kind && detector_for(*filter.kind) == nullptr)
    throw UsageError("unknown `kind`; `sparkwatch explain` lists them");
  return [filter](Database& database, const NotificationRule& /*rule*/) { return findings_answer(database, filter); };
}

RunFilter run_filter(const Request& request, bool with_history) {
  const Parameters given(request, {"app_name", "label", "max_age", "search", "limit", "cursor"});
  return {with_history, given["app_name"], given.label(), given.since(), given.search()};
}

Lookup applications_lookup(const Request& request) {
  return [filter = run_filter(request, false)](Database& database, const NotificationRule& /*rule*/) {
    return applications_answer(database, filter);
  };
}

Lookup runs_lookup(const Request& request) {
  return [filter = run_filter(request, true)](Database& database, const NotificationRule& /*rule*/) {
    return runs_answer(database, filter);
  };
}

Lookup jobs_lookup(const Request& request) {
  const Parameters given(request, {"app_name", "label", "max_age", "order", "team_label", "limit"});
  const std::string order = given["order"].value_or("allocated");
  if (order != "allocated" && order != "recoverable") throw UsageError("`order` must be allocated or recoverable");
  FleetFilter filter{.app_name = given["app_name"],
                     .started_since = given.since(),
                     .team_label = given["team_label"].value_or("team"),
                     .by_recoverable = order == "recoverable",
                     .most_jobs = given.search().limit};
  if (const auto label = given.label()) filter.labels = {*label};
  return [filter](Database& database, const NotificationRule& /*rule*/) { return jobs_answer(database, filter); };
}

Lookup job_lookup(const Request& request) {
  const uint64_t key = required(whole_number<uint64_t>(Parameters(request, {"job"})["job"].value_or(""), 16),
                                "`job` must be a job's `key`, which is 16 hexadecimal digits");
  return [key](Database& database, const NotificationRule& /*rule*/) { return job_answer(database, key); };
}

Lookup application_lookup(const Request& request) {
  const uint64_t run_key = Parameters(request, {"application"}).run();
  return [run_key](Database& database, const NotificationRule& rule) {
    return application_answer(database, rule, run_key);
  };
}

Lookup compare_lookup(const Request& request) {
  const Parameters given(request, {"before", "after"});
  return
      [before = given.run("before"), after = given.run("after")](Database& database, const NotificationRule& /*rule*/) {
        return comparison_answer(database, before, after);
      };
}

Lookup problems_lookup(const Request& request) {
  const Parameters given(request, {"max_age", "limit"});
  return [since = given.since(), limit = given.search().limit](Database& database, const NotificationRule& /*rule*/) {
    return problems_answer(database, since, limit);
  };
}

Lookup query_lookup(const Request& request) {
  const Parameters given(request, {"application", "query", "finding"});
  const uint64_t run_key = given.run();
  const int64_t key = required(whole_number<int64_t>(given["query"].value_or("")),
                               "`query` must be a query's `key`, which is an integer");
  return [run_key, key, finding = given["finding"].value_or("")](Database& database, const NotificationRule& rule) {
    return query_answer(database, rule, run_key, key, finding);
  };
}

// An answer that comes with 404.
class UnknownRun : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

Lookup verdict_lookup(const Request& request) {
  const Parameters given(request, {"application_id", "min_severity"});
  const std::string id = given["application_id"].value_or("");
  if (id.empty()) throw UsageError("`application_id` must be the id that Spark gave the application");
  return [id, min_severity = given.min_severity("warning")](Database& database, const NotificationRule& /*rule*/) {
    const ApplicationVerdict verdict = judge_application(database, id, min_severity);
    if (verdict.outcome == ApplicationVerdict::Outcome::unknown) throw UnknownRun(verdict_json(verdict));
    return verdict_json(verdict);
  };
}

Response failure(int status, std::string_view message) {
  return {status, kJson, JsonWriter().begin_object().member("error", message).end_object().take() + "\n"};
}

Response unavailable() { return failure(503, "the state cannot be read; the daemon's log says why"); }

Response answer(DaemonState* state, Lookup (*lookup_for)(const Request&), const Request& request) try {
  const Lookup lookup = lookup_for(request);
  if (state == nullptr) return unavailable();
  Response response{.content_type = kJson};
  const auto settings = state->settings();
  state->read([&](Database& database) { response.body = lookup(database, settings->config.alerts.rule) + "\n"; });
  return response;
} catch (const UsageError& error) {
  return failure(400, error.what());
} catch (const UnknownRun& unknown) {
  return {404, kJson, std::string(unknown.what()) + "\n"};
} catch (const NotKept& error) {
  return failure(410, error.what());
} catch (const StateError&) {
  return unavailable();
}

}  // namespace

Response status_response(const WatchStatus& watch) {
  JsonWriter json;
  json.begin_object().key("directories").begin_array();
  for (const WatchStatus::Directory& directory : watch.directories) {
    json.begin_object()
        .member("path", redacted(directory.path))
        .member("problem", directory.problem.empty() ? std::nullopt : std::optional(redacted(directory.problem)))
        .end_object();
  }
  return {.content_type = kJson, .body = json.end_array().end_object().take() + "\n"};
}

std::vector<Route> api_routes(const std::function<DaemonState*()>& state) {
  const auto route = [&](const char* path, Lookup (*lookup_for)(const Request&)) {
    return Route{path, Access::trusted, [=](const Request& request) { return answer(state(), lookup_for, request); }};
  };
  return {{"/", Access::trusted, [](const Request&) { return page_response(); }},
          route("/api/v1/findings", findings_lookup),
          route("/api/v1/applications", applications_lookup),
          route("/api/v1/jobs", jobs_lookup),
          route("/api/v1/job", job_lookup),
          route("/api/v1/problems", problems_lookup),
          route("/api/v1/compare", compare_lookup),
          route("/api/v1/runs", runs_lookup),
          route("/api/v1/verdict", verdict_lookup),
          route("/api/v1/application", application_lookup),
          route("/api/v1/query", query_lookup),
          mcp_route(state)};
}

}  // namespace sparkwatch
