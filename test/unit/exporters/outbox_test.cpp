#include "exporters/alerts/outbox.hpp"

#include <doctest/doctest.h>

namespace sparkwatch {
namespace {

constexpr int64_t kOutboxHold = 15 * kMinuteMs;

struct Peer {
  Timestamp now = kDayMs;
  Notice notice{.labels = {{"alertname", "SparkSkew"}}, .starts_at = now, .ends_at = now + kOutboxHold};
  Outbox outbox;

  Peer() { outbox.put(notice, now); }

  // The end that the peer is told when the alert is next due.
  Timestamp post() {
    now = std::max(now, outbox.next_due_at());
    const std::vector<Notice> batch = outbox.take_due(now, kOutboxHold);
    outbox.accepted(batch, now, kOutboxHold);
    return batch.at(0).ends_at;
  }

  void fail_for(int64_t ms) {
    now += ms;
    outbox.take_due(now, kOutboxHold);
    dropped += outbox.failed(now);
  }

  void end(Notice::Ending how) {
    notice.ends_at = now;
    notice.ending = how;
    outbox.put(notice, now);
  }

  int64_t dropped = 0;
};

}  // namespace

TEST_CASE_FIXTURE(Peer, "an alert is re-sent each minute, and for five more once it has ended") {
  for (int64_t minute = 0; minute <= 20; ++minute) {
    CHECK(post() == notice.ends_at);
    CHECK(now == notice.starts_at + minute * kMinuteMs);
  }
  CHECK(outbox.deliveries().empty());
}

TEST_CASE_FIXTURE(Peer, "an alert whose hold ran out in an outage is held from its delivery") {
  SUBCASE("lapsed") {}
  SUBCASE("cleared by a later run") { end(Notice::Ending::clean_run); }
  fail_for(kDayMs);
  const Timestamp end = now + kOutboxHold;
  CHECK(post() == end);
  CHECK(post() == end);
}

TEST_CASE_FIXTURE(Peer, "an alert that was heard before an outage does not fire again after it") {
  post();
  fail_for(kHourMs);
  CHECK(post() == notice.ends_at);
  CHECK(outbox.deliveries().empty());
}

TEST_CASE_FIXTURE(Peer, "an alert that is retracted in an outage never fires") {
  fail_for(kMinuteMs);
  end(Notice::Ending::retracted);
  CHECK(post() <= now);
}

TEST_CASE_FIXTURE(Peer, "an end that is decided during a post is sent after it") {
  const std::vector<Notice> batch = outbox.take_due(now, kOutboxHold);
  end(Notice::Ending::retracted);
  outbox.accepted(batch, now, kOutboxHold);
  CHECK(post() == notice.starts_at);
  CHECK(now < notice.starts_at + kSecondMs);
}

TEST_CASE_FIXTURE(Peer, "a peer that stays dead does not fill the memory") {
  fail_for(4 * kDayMs);
  CHECK(dropped == 1);
  CHECK(outbox.deliveries().empty());
}

}  // namespace sparkwatch
