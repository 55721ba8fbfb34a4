#include "app/command_line.hpp"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "config/config_key.hpp"
#include "config/user_input.hpp"

namespace sparkwatch {
namespace {

constexpr const char* kPathHelp = "A log, a rolling log's directory, a History Server zip, or a directory of those";

class Parser {
 public:
  Parser() {
    app_.set_version_flag("--version", "sparkwatch " SPARKWATCH_VERSION, "Print the version and exit");
    app_.require_subcommand(0, 1);
    app_.footer("Run `sparkwatch SUBCOMMAND --help` for its options.");
    add_watch();
    add_analyze();
    add_plan();
    add_compare();
    add_jobs();
    add_log_options(add(Command::backtest, "backtest", "List the notifications that past logs would have sent"), "PATH",
                    kPathHelp);
    add_log_options(
        add(Command::mcp, "mcp", "Answer an assistant's questions on logs, by MCP on standard input and output"),
        "PATH", kPathHelp);
    add_explain();
    add(Command::check_config, "check-config", "Check a configuration file")
        .add_option("FILE", result_.config_file, "The file to check")
        ->type_name("")
        ->required();
    add(Command::default_config, "default-config", "Print every setting with its default and meaning");
  }

  Invocation parse(int count, const char* const* arguments) {
    if (count < 2) throw UsageError("name a command: watch, analyze, plan or another from `sparkwatch --help`");
    check_command(arguments[1]);
    try {
      app_.parse(count, arguments);
    } catch (const CLI::CallForHelp&) {
      return {.text = app_.help()};
    } catch (const CLI::CallForVersion& version) {
      return {.text = std::string(version.what()) + "\n"};
    } catch (const CLI::ParseError& error) {
      const auto chosen = app_.get_subcommands();
      throw UsageError(fmt::format("{}; see `sparkwatch {}--help`", error.what(),
                                   chosen.empty() ? "" : chosen.front()->get_name() + " "));
    }
    return result_.command == Command::print ? Invocation{.text = app_.help()} : result_;
  }

 private:
  void check_command(std::string_view typed) const {
    if (typed.starts_with('-') || std::ranges::find(names_, typed) != names_.end()) return;
    throw UsageError(fmt::format("unknown command `{}`; the nearest is `{}`, and `sparkwatch --help` lists them all",
                                 typed, nearest(typed, names_)));
  }

  CLI::App& add(Command command, const char* name, const char* description) {
    names_.emplace_back(name);
    return *app_.add_subcommand(name, description)->footer("")->callback([this, command] {
      result_.command = command;
    });
  }

  void add_log_options(CLI::App& command, const char* name, const char* help) {
    command.add_option(name, result_.paths, help)->type_name("");
    add_settings_files(command);
  }

  void add_settings_files(CLI::App& command) {
    command.add_option("--config", result_.config_file, "Settings in YAML; see `sparkwatch default-config`")
        ->type_name("FILE");
    command.add_option("--spark-conf", result_.spark_conf_file, "A spark-defaults.conf that names the log directory")
        ->type_name("FILE");
  }

  static CLI::Option* as_url(CLI::Option* option) {
    return option->type_name("URL")->check([](const std::string& url) { return url_problem(url).value_or(""); });
  }

  // `take` returns whether it understood the value.
  static void add_choice(CLI::App& command, const char* flag, const char* form, const char* help,
                         const std::function<bool(const std::string&)>& take) {
    const auto take_or_refuse = [=](const std::string& value) {
      if (!take(value)) throw CLI::ValidationError(flag, fmt::format("expected {}, not `{}`", form, value));
    };
    command.add_option_function<std::string>(flag, take_or_refuse, help)->type_name(form);
  }

  void add_shard(CLI::App& command) {
    const auto take = [this](const std::string& text) {
      const std::optional<Shard> shard = Shard::parse(text);
      if (!shard) {
        throw CLI::ValidationError(
            "--shard",
            fmt::format(
                "expected N/M, with N counting from 0 and M up to {}, as in `2/3` for the last of three; not `{}`",
                Shard::kMostShards, text));
      }
      result_.shard = *shard;
    };
    command.add_option_function<std::string>("--shard", take, "Read only part N of M of the logs, counting from 0")
        ->type_name("N/M");
  }

  void add_fail_on(CLI::App& command, const char* help) {
    add_choice(command, "--fail-on", "info|warning|critical", help,
               [this](const std::string& name) { return (result_.fail_on = severity_named(name)).has_value(); });
  }

  void add_watch() {
    CLI::App& watch = add(Command::watch, "watch", "Follow log directories, serve metrics and send alerts");
    add_log_options(watch, "DIR", "A directory of event logs");
    add_choice(watch, "--listen", "HOST:PORT", "Where to serve metrics and the API (default 127.0.0.1:18090)",
               [this](const std::string& text) { return (result_.listen = ListenAddress::parse(text)).has_value(); });
    as_url(watch.add_option("--alertmanager", result_.alertmanagers, "Where to send alerts; repeat it for each peer"))
        ->allow_extra_args(false);
    as_url(
        watch.add_option("--history-server", result_.history_server_url, "The History Server's public URL, for links"));
    as_url(watch.add_option("--external-url", result_.external_url, "This server's public URL, for links"));
    watch.add_option("--state-dir", result_.state_dir, "Where to keep state (default $XDG_STATE_HOME/sparkwatch)")
        ->type_name("DIR");
    add_shard(watch);
  }

  void add_analyze() {
    CLI::App& analyze = add(Command::analyze, "analyze", "Report what went wrong in logs, why, and what to change");
    add_log_options(analyze, "PATH", kPathHelp);
    add_choice(analyze, "--format", "text|json|markdown|html", "The form of the report (default text)",
               [this](const std::string& format) {
                 result_.json = format == "json";
                 result_.markdown = format == "markdown";
                 result_.html = format == "html";
                 return result_.json || result_.markdown || result_.html || format == "text";
               });
    add_choice(analyze, "--app", "ID_OR_NAME", "Read only the runs with this application id or name",
               [this](const std::string& app) { return !result_.app.emplace(app).empty(); });
    add_fail_on(analyze, "Exit with status 1 if a finding is at least this severe");
    add_shard(analyze);
  }

  void add_plan() {
    CLI::App& plan = add(Command::plan, "plan", "Draw final query plans with each operator's figures");
    add_log_options(plan, "PATH", kPathHelp);
    add_choice(
        plan, "--execution", "N", "Draw this SQL execution (default: the five longest)", [this](const std::string& id) {
          const bool valid = !id.empty() && id.size() < 19 && id.find_first_not_of("0123456789") == std::string::npos;
          if (valid) result_.plans.query = std::stoll(id);
          return valid;
        });
    add_choice(plan, "--format", "text|json", "The form of the plans (default text); JSON has every execution",
               [this](const std::string& format) {
                 result_.plans.json = format == "json";
                 return result_.plans.json || format == "text";
               });
    plan.add_flag("--all", result_.plans.all, "Draw every execution")->excludes("--execution");
  }

  void add_compare() {
    CLI::App& compare =
        add(Command::compare, "compare", "Show what changed between two runs: figures, plans, settings and findings");
    const auto take_path = [this](const std::string& path) { result_.paths.push_back(path); };
    compare.add_option_function<std::string>("BEFORE", take_path, kPathHelp)->type_name("")->required();
    compare.add_option_function<std::string>("AFTER", take_path, "The same, for the later run")
        ->type_name("")
        ->required();
    add_settings_files(compare);
    add_choice(compare, "--format", "text|json|markdown", "The form of the report (default text)",
               [this](const std::string& format) {
                 result_.json = format == "json";
                 result_.markdown = format == "markdown";
                 return result_.json || result_.markdown || format == "text";
               });
    add_fail_on(compare, "Exit with status 1 if a new or worsened finding is at least this severe");
    const auto take_limits = [this](const std::vector<std::string>& texts) {
      for (const std::string& text : texts) {
        const auto limit = compare::RiseLimit::parse(text);
        if (!limit) {
          throw CLI::ValidationError(
              "--max-rise",
              fmt::format("expected time, core-time or shuffle and a percentage, as in `time=20%`; not `{}`", text));
        }
        result_.max_rises.push_back(*limit);
      }
    };
    compare
        .add_option_function<std::vector<std::string>>(
            "--max-rise", take_limits,
            "Exit with status 1 if time, core-time or shuffle rose by more; repeat it for several")
        ->type_name("FIGURE=N%")
        ->allow_extra_args(false);
  }

  void add_jobs() {
    CLI::App& jobs = add(Command::jobs, "jobs", "Rank jobs and teams by cost, with their top fixes and slow runs");
    add_log_options(jobs, "PATH", kPathHelp);
    add_choice(jobs, "--format", "text|json|csv|markdown|html", "The form of the report (default text)",
               [this](const std::string& format) {
                 result_.json = format == "json";
                 result_.csv = format == "csv";
                 result_.markdown = format == "markdown";
                 result_.html = format == "html";
                 return result_.json || result_.csv || result_.markdown || result_.html || format == "text";
               });
    add_choice(jobs, "--order", "allocated|recoverable", "Rank by what was held, or by what fixes would free",
               [this](const std::string& order) {
                 return (result_.fleet.by_recoverable = order == "recoverable") || order == "allocated";
               });
    jobs.add_option("--label", result_.fleet.labels, "Show only the jobs with this label; repeat it for several")
        ->type_name("NAME=VALUE")
        ->allow_extra_args(false)
        ->check(
            [](const std::string& label) { return label.find('=') == std::string::npos ? "expected NAME=VALUE" : ""; });
    jobs.add_option("--team-label", result_.fleet.team_label, "The label that groups jobs into teams (default team)")
        ->type_name("NAME");
  }

  void add_explain() {
    CLI::App& explain = add(Command::explain, "explain", "Describe a kind of finding, or list the kinds");
    CLI::Option* kind = explain.add_option("KIND", result_.kind, "A kind of finding, such as skew")->type_name("");
    explain.add_flag("--markdown", result_.markdown, "Print every entry as one Markdown page")->excludes(kind);
  }

  CLI::App app_{"Shows where Spark runs lose time and cores, and what each fix would save.", "sparkwatch"};
  std::vector<std::string_view> names_;
  Invocation result_;
};

}  // namespace

Invocation parse_command_line(int count, const char* const* arguments) { return Parser().parse(count, arguments); }

}  // namespace sparkwatch
