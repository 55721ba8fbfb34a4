#include "pipeline/labeller.hpp"

#include <doctest/doctest.h>

namespace sparkwatch {

TEST_CASE("every run of a job has the same app_name") {
  const Labeller labeller({});
  const std::map<std::string, std::string> cases{
      {"orders-2027-01-02", "orders"},
      {"orders_20270102_020000", "orders"},
      {"orders_2027010202_eu", "orders_eu"},
      {"orders-20270101-20270131-eu", "orders-eu"},
      {"dag.orders.scheduled__2027-01-02T02:00:00+00:00", "dag.orders.scheduled"},
      {"orders (2027-01-02 02:00:00.123)", "orders"},
      {"orders 31/01/2027 02:00 eu", "orders eu"},
      {"orders dt=2027/01/02", "orders dt"},
      {"orders-123e4567-e89b-12d3-a456-426614174000-driver", "orders-driver"},
      {"orders-7f3a9c1b2d", "orders"},
      {"orders-1798883647056-eu", "orders-eu"},
      {"orders run #17", "orders run"},
      {"livy-session-42", "livy-session"},
      {"2027-01-02", "unnamed"},
      {"", "unnamed"},
  };
  for (const auto& entry : cases) CHECK(labeller.job_of_run({.name = entry.first}, "").app_name() == entry.second);
}

TEST_CASE("digits that are part of a job's name stay") {
  const Labeller labeller({});
  for (const char* name : {"s3-export-v2", "tpcds-q72", "top-10-sellers", "customer360", "com.acme.Ga4Load", "facade",
                           "Load (EU)", "订单"}) {
    CHECK(labeller.job_of_run({.name = name}, "").app_name() == name);
  }
}

TEST_CASE("label values are valid UTF-8, cut between code points") {
  CHECK(plain_text("a订单", 6) == "a订");
  CHECK(plain_text("a\xFF\xED\xA0\x80 b\nc", 99) == "a b c");
}

}  // namespace sparkwatch
