#include "exporters/alerts/alert_policy.hpp"

#include <doctest/doctest.h>

#include <random>

#include "exporters/alerts/alert_json.hpp"

namespace sparkwatch {
namespace {

constexpr Timestamp kStart = 1000 * kDayMs;
constexpr int64_t kHold = 15 * kMinuteMs;

// Drives a policy as the daemon does, with the logs' clock equal to the policy's.
struct Bench {
  AlertPolicy policy{AlertOptions{.max_new_per_hour = 3}};
  Timestamp now = kStart;
  std::map<uint64_t, FindingVersion> stored;
  std::map<Labels, Notice> heard;
  int notifications = 0;

  [[nodiscard]] Sighting finding(uint64_t id, Severity severity = Severity::warning, uint64_t job = 1) const {
    const Labels labels{{"app_name", std::to_string(job)}};
    return {.finding = id,
            .run_key = id,
            .subject = job,
            .version = {.severity = severity, .observed_at = now},
            .kind = "skew",
            .job = {.all = labels},
            .labels = labels,
            .annotations = {{"summary", std::to_string(id)}}};
  }

  void see(Sighting sighting) {
    const auto is_told = [](const FindingVersion& version) {
      return version.root && version.severity > Severity::info;
    };
    if (!is_told(sighting.version)) sighting.verdict = NotificationRule::Verdict::never;
    std::optional<FindingVersion> previous;
    if (stored.contains(sighting.finding)) previous = stored[sighting.finding];
    stored[sighting.finding] = sighting.version;
    policy.update({.observations = {{sighting, previous, previous && is_told(*previous)}}}, now);
  }

  void withdraw(uint64_t id) { policy.update({.withdrawn = {id}}, now); }
  void run_clean(Timestamp started_at) { policy.update({.ended = EndedRun{{1}, started_at}}, now); }

  // What an Alertmanager would have firing.
  std::vector<Notice> firing() {
    for (const Notice& notice : policy.take_changes().notices) {
      if (notice.ends_at > now && heard[notice.labels].ends_at <= now) ++notifications;
      heard[notice.labels] = notice;
    }
    std::vector<Notice> notices;
    for (const auto& [labels, notice] : heard) {
      if (notice.ends_at > now) notices.push_back(notice);
    }
    return notices;
  }

  void pass(int64_t ms) {
    firing();
    now += ms;
    policy.forget_old(now);
  }

  void restart() {
    firing();
    AlertPolicy restored(policy.options());
    for (const auto& [key, alert] : policy.alerts()) restored.restore(key, read_alert(stored_json(alert)));
    for (const auto& [key, known] : policy.known()) restored.restore(key, read_known_problem(stored_json(known)));
    policy = std::move(restored);
  }
};

}  // namespace

TEST_CASE_FIXTURE(Bench, "an alert is held for 15 minutes, and its query's late end does not bring it back") {
  const Sighting skew = finding(1);
  see(skew);
  CHECK(firing().at(0).ends_at == kStart + kHold);
  for (const int64_t wait : {kHold, kDayMs}) {
    pass(wait);
    see(skew);
    CHECK(firing().empty());
  }
  CHECK(policy.alerts().empty());
}

TEST_CASE_FIXTURE(Bench, "an hourly problem becomes one lasting alert") {
  for (uint64_t run_key = 1; run_key <= 48; ++run_key) {
    see(finding(run_key));
    pass(run_key == 10 ? 5 * kMinuteMs : kHourMs);  // once rerun by hand
    restart();
  }
  CHECK(firing().at(0).starts_at == kStart + kHourMs);
  CHECK(notifications == 2);
  SUBCASE("which a clean run resolves") { run_clean(now - kMinuteMs); }
  SUBCASE("which lapses when the next run is overdue") { pass(45 * kMinuteMs); }
  CHECK(firing().empty());
}

TEST_CASE_FIXTURE(Bench, "a daily problem is no recurrence") {
  see(finding(1));
  pass(kDayMs);
  see(finding(2));
  CHECK(firing().empty());
  pass(6 * kDayMs);
  see(finding(3));
  CHECK(firing().at(0).ends_at == now + kHold);
}

TEST_CASE_FIXTURE(Bench, "a nightly problem notifies when it is new, has doubled or is back, and otherwise weekly") {
  std::vector<uint64_t> nights;
  for (uint64_t night = 1; night <= 30; ++night) {
    const Timestamp started_at = now - kMinuteMs;
    Sighting sighting = finding(night);
    sighting.lost_seconds = night < 10 ? 60 + 5 * static_cast<double>(night % 3) : 150;
    if (night == 3) sighting.verdict = NotificationRule::Verdict::below_minimum;
    if (night != 20) see(sighting);
    run_clean(started_at);  // every run ends, with the problem or without
    if (!firing().empty()) nights.push_back(night);
    pass(kDayMs - kMinuteMs);
    restart();
  }
  CHECK(nights == std::vector<uint64_t>{1, 8, 10, 17, 21, 28});
}

TEST_CASE_FIXTURE(Bench, "a known problem notifies if a later review doubles it, or if its alert was taken back") {
  Sighting sighting = finding(1);
  sighting.lost_seconds = 100;
  see(sighting);
  pass(kDayMs);
  sighting = finding(2);
  for (const double seconds : {100, 199, 200}) {
    CHECK(firing().empty());
    sighting.lost_seconds = seconds;
    see(sighting);
  }
  CHECK(firing().size() == 1);
  withdraw(2);
  pass(kDayMs);
  see(finding(3));
  CHECK(firing().size() == 1);
}

TEST_CASE_FIXTURE(Bench, "a run that began before the problem was last seen clears nothing") {
  see(finding(1));
  pass(kMinuteMs);
  run_clean(kStart - kMinuteMs);
  CHECK(firing().at(0).ends_at == kStart + kHold);
}

TEST_CASE_FIXTURE(Bench, "a backlog notifies even if its last run is clean") {
  const Sighting first = finding(1);
  pass(kHourMs);
  const Sighting second = finding(2);
  pass(2 * kHourMs);
  see(second);
  see(first);
  run_clean(now - kHourMs);
  CHECK(firing().at(0).ends_at == now + kHold);
  CHECK(firing().at(0).annotations.at("summary") == "2");
}

TEST_CASE_FIXTURE(Bench, "an older bad run that is read after the clean one fires for one hold") {
  see(finding(1));
  pass(kMinuteMs);
  const Sighting late = finding(2);
  pass(kHourMs);
  run_clean(now);
  see(late);
  CHECK(firing().at(0).ends_at == now + kHold);
}

TEST_CASE_FIXTURE(Bench, "only a rise in severity makes a new alert, which replaces the old") {
  see(finding(1));
  Sighting clearer = finding(1);
  clearer.labels["cause"] = "gc";
  clearer.annotations["summary"] = "clearer";
  see(clearer);
  CHECK(firing().at(0).annotations.at("summary") == "clearer");
  CHECK(notifications == 1);
  see(finding(1, Severity::critical));
  see(finding(2, Severity::warning));
  REQUIRE(firing().size() == 1);
  CHECK(firing().at(0).labels.at("severity") == "critical");
  CHECK(notifications == 2);
}

TEST_CASE_FIXTURE(Bench, "an alert ends when the last finding behind it is taken back") {
  see(finding(1));
  see(finding(2));
  withdraw(1);
  CHECK(firing().size() == 1);
  Sighting effect = finding(2);
  effect.version.root = false;
  SUBCASE("withdrawn") { withdraw(2); }
  SUBCASE("milder than it seemed") { see(finding(2, Severity::info)); }
  SUBCASE("an effect of another") { see(effect); }
  CHECK(firing().empty());
}

TEST_CASE_FIXTURE(Bench, "a stream keeps one alert through good and bad batches") {
  for (int64_t batch = 0; batch < 100; ++batch) {
    Sighting sighting = finding(1, batch % 2 == 0 ? Severity::warning : Severity::info);
    sighting.version.unit = batch;
    see(sighting);
    pass(kMinuteMs);
    REQUIRE(firing().size() == 1);
  }
  CHECK(notifications == 1);
}

TEST_CASE_FIXTURE(Bench, "past the rate cap one summary stands for a flood, and a critical alert still gets out") {
  for (uint64_t job = 1; job <= 3000; ++job) {
    see(finding(job, Severity::warning, job));
    if (job == 3) restart();
  }
  CHECK(firing().size() == 4);
  CHECK(heard.at({{"alertname", "SparkAlertsCapped"}, {"severity", "warning"}})
            .annotations.at("summary")
            .starts_with("2,997 Spark alerts held back"));
  CHECK(policy.alerts().size() <= 2001);
  see(finding(5000, Severity::critical, 5000));
  CHECK(firing().size() == 5);
  pass(kHourMs);
  see(finding(5001, Severity::warning, 4));
  CHECK(firing().size() == 1);
}

TEST_CASE("in any order, and whatever the drivers' clocks say, an alert is firing after a bad run and lasts a hold") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    Bench bench;
    bench.policy.configure({.repeat_after_ms = 1});
    for (uint64_t id = 1; id <= 30; ++id) {
      const Timestamp logged_at = bench.now + (static_cast<int64_t>(random() % 600) - 300) * kMinuteMs;
      if (random() % 2 == 0) {
        bench.run_clean(logged_at);
      } else {
        Sighting sighting = bench.finding(id);
        sighting.version.observed_at = logged_at;
        bench.see(sighting);
        REQUIRE(bench.firing().size() == 1);
      }
      bench.pass(static_cast<int64_t>(random() % 20) * kMinuteMs);
      for (const auto& [labels, notice] : bench.heard) REQUIRE(notice.ends_at - notice.starts_at >= kHold);
    }
  }
}

TEST_CASE("a restart at any moment changes nothing that the policy decides") {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    Bench steady;
    Bench restarted;
    steady.policy.configure({});
    restarted.policy.configure({});
    for (int step = 0; step < 100; ++step) {
      const uint64_t id = random() % 20;
      const auto severity = static_cast<Severity>(random() % 3);
      const uint64_t action = random() % 6;
      for (Bench* bench : {&steady, &restarted}) {
        if (action == 0) bench->withdraw(id);
        if (action == 1) bench->run_clean(bench->now);
        if (action > 1) bench->see(bench->finding(id, severity, id % 3));
        bench->pass(static_cast<int64_t>(id) * kMinuteMs);
      }
      restarted.restart();
      REQUIRE(alertmanager_json(steady.firing()) == alertmanager_json(restarted.firing()));
    }
    CHECK(steady.notifications > 0);
  }
}

}  // namespace sparkwatch
