#include <spdlog/spdlog.h>

#include <csignal>
#include <cstdlib>

#include "app/api.hpp"
#include "app/commands.hpp"
#include "app/daemon_commands.hpp"
#include "exporters/metrics/health_metrics.hpp"
#include "pipeline/clock.hpp"
#include "recorder/history_judge.hpp"
#include "recorder/log_recorder.hpp"
#include "store/state_directory.hpp"

namespace sparkwatch {
namespace {

using namespace std::chrono_literals;

constexpr auto kStopTimeout = 2s;
constexpr auto kTidyEvery = 5s;
constexpr auto kTidyAgainAfter = 100ms;
constexpr auto kJudgeEvery = 1s;

bool watches_alike(const DaemonSettings& one, const DaemonSettings& other) {
  return one.paths == other.paths && one.config.analysis.mapped_properties == other.config.analysis.mapped_properties &&
         one.config.analysis.stores == other.config.analysis.stores && one.config.watching == other.config.watching;
}

// Only the main thread calls it from outside. The server's threads read what `mutex_` guards.
class Daemon {
 public:
  explicit Daemon(DaemonConfig config)
      : state_dir_(config.state_dir),
        server_options_(config.server),
        shards_(config.analysis.shard.count),
        directory_(state_dir_),
        server_(server_options_, routes()) {
    serves_pages_ = server_.serves_trusted_routes();
    settings_ = prepare(std::move(config));
    open_state();  // first, so that the addresses work once they are announced
    spdlog::info("metrics are at {}/metrics", server_.url());
    if (serves_pages_) {
      spdlog::info("findings are at {}/", server_.url());
    } else {
      spdlog::warn("the pages and the API are off: on an address other than loopback they need server.password_file");
    }
  }

  // Returns how long until it should be called again.
  std::chrono::milliseconds tick() {
    if (!state_) open_state();
    if (state_ && !watching_) start_watching();
    if (state_ && watch_) state_->note_polls(watch_->status());
    if (!state_) return kTidyEvery;
    bool more = judge_by_history(*state_, snapshot().second);
    if (steady_now() >= tidy_at_) {
      const bool more_to_tidy = state_->tidy();
      tidy_at_ = steady_now() + (more_to_tidy ? 0s : kTidyEvery);
      more |= more_to_tidy;
    }
    return more ? kTidyAgainAfter : kJudgeEvery;
  }

  void reload(const std::function<DaemonConfig()>& load) {
    std::shared_ptr<const DaemonSettings> settings;
    try {
      settings = prepare(load());
      server_.reload();
    } catch (const std::exception& error) {
      spdlog::error("keeping the old configuration: {}", error.what());
      config_loaded_ = false;
      return;
    }
    const bool restart = watching_ && !watches_alike(*settings, *settings_);
    if (restart) stop_watching();
    settings_ = std::move(settings);
    if (state_) state_->configure(settings_);
    if (restart) start_watching();
    config_loaded_ = true;
    spdlog::info("reloaded the configuration");
  }

  void stop() {
    stop_watching();
    if (stuck_.empty()) return;
    spdlog::warn("a thread is stuck in a file system; leaving without it");
    std::quick_exit(exit_status::kDone);
  }

 private:
  std::shared_ptr<const DaemonSettings> prepare(DaemonConfig config) const {
    if (config.server != server_options_ || config.state_dir != state_dir_) {
      spdlog::warn("changes to `server` and `state_dir` take effect at the next start");
    }
    config.server = server_options_;
    if (!serves_pages_) config.server.external_url.clear();  // links to it could not work
    return std::make_shared<const DaemonSettings>(std::move(config));
  }

  // The daemon stays up without it, to report that in its metrics. As a sidecar, it must not take its pod down.
  void open_state() {
    try {
      auto state = std::make_unique<DaemonState>(directory_.database_path(), settings_);
      recorder_.emplace(*state);
      const std::scoped_lock lock(mutex_);
      state_ = std::move(state);
    } catch (const StateError& error) {
      ++failures_to_open_;
      if (std::exchange(state_problem_, error.what()) != error.what()) {
        spdlog::error("{}. No log is read until this is fixed.", error.what());
      }
      return;
    }
    spdlog::info("keeping state in {}", directory_.database_path());
  }

  void start_watching() {
    watching_ = true;
    for (const std::string& path : settings_->paths) spdlog::info("watching {}", path);
    AnalysisOptions analysis = settings_->config.analysis;
    analysis.tuning = [this](const Run& run) { return state_->settings()->config.analysis.tuning(run); };
    analysis.labeller = [this] { return state_->settings()->config.analysis.labeller(); };
    analysis.max_shapes = kShapesForHistory;
    analysis.reviews_open_runs = true;
    auto watch = std::make_unique<Watch>(settings_->paths, settings_->config.watching, analysis, *recorder_);
    const std::scoped_lock lock(mutex_);
    watch_.swap(watch);
  }

  void stop_watching() {
    if (!watch_ || watch_->stop(kStopTimeout)) return;
    const std::scoped_lock lock(mutex_);
    stuck_.push_back(std::move(watch_));
  }

  std::pair<DaemonState*, WatchStatus> snapshot() const {
    const std::scoped_lock lock(mutex_);
    return {state_.get(), watch_ ? watch_->status() : WatchStatus{}};
  }

  Response metrics() const {
    const auto [state, watch] = snapshot();
    Health health{.version = SPARKWATCH_VERSION,
                  .started_at = started_at_,
                  .external_url = serves_pages_ ? base_url(server_options_.external_url) : "",
                  .shards = shards_,
                  .config_loaded = config_loaded_,
                  .state_errors = failures_to_open_,
                  .watch = watch};
    Exposition exposition;
    if (state != nullptr) {
      health.state_usable = state->healthy();
      health.state_errors += state->errors();
      health.alerts = state->alerts().status();
      state->metrics().expose(exposition, health.alerts.held, wall_clock());
    }
    expose_health(exposition, health);
    return {.content_type = std::string(Exposition::kContentType), .body = exposition.take_text()};
  }

  Response readiness() const {
    const auto [state, watch] = snapshot();
    if (state == nullptr) return {.status = 503, .body = "The state is not open.\n"};
    if (!watch.ready) return {.status = 503, .body = "The directories have not been scanned yet.\n"};
    return {.body = "Ready.\n"};
  }

  std::vector<Route> routes() const {
    std::vector<Route> all = api_routes([this] {
      const std::scoped_lock lock(mutex_);
      return state_.get();
    });
    all.insert(
        all.end(),
        {{"/metrics", Access::everyone, [this](const Request&) { return metrics(); }},
         {"/api/v1/status", Access::trusted, [this](const Request&) { return status_response(snapshot().second); }},
         {"/-/healthy", Access::everyone, [](const Request&) { return Response{.body = "Healthy.\n"}; }},
         {"/-/ready", Access::everyone, [this](const Request&) { return readiness(); }}});
    return all;
  }

  const Timestamp started_at_ = wall_clock();
  const std::string state_dir_;
  const ServerOptions server_options_;
  const int shards_;
  const StateDirectory directory_;
  std::shared_ptr<const DaemonSettings> settings_;
  std::string state_problem_;
  bool watching_ = false;
  SteadyTime tidy_at_;
  std::atomic<int64_t> failures_to_open_ = 0;
  std::atomic<bool> config_loaded_ = true;
  std::atomic<bool> serves_pages_ = false;  // a handler can run before `server_` is whole, so it must not ask that

  mutable std::mutex mutex_;
  std::unique_ptr<DaemonState> state_;  // set once
  std::optional<LogRecorder> recorder_;
  std::unique_ptr<Watch> watch_;
  std::vector<std::unique_ptr<Watch>> stuck_;  // can never be destroyed

  Server server_;  // last, since its handlers use the rest
};

}  // namespace

int run_watch(const std::function<DaemonConfig()>& load) {
  DaemonConfig config = load();
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file sizes is then one more kind of full disk

  Daemon daemon(std::move(config));
  for (int signal = 0; signal != SIGTERM && signal != SIGINT;) {
    if (signal == SIGHUP) daemon.reload(load);
    const std::chrono::milliseconds pause = daemon.tick();
    const timespec timeout{.tv_sec = pause / 1s, .tv_nsec = pause % 1s / 1ns};
    signal = sigtimedwait(&signals, nullptr, &timeout);
  }
  spdlog::info("stopping");
  daemon.stop();
  return exit_status::kDone;
}

}  // namespace sparkwatch
