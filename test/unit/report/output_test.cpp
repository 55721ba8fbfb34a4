#include <doctest/doctest.h>

#include <random>

#include "api/json_writer.hpp"
#include "report/finding_ledger.hpp"
#include "report/spool.hpp"
#include "text/terminal.hpp"

namespace sparkwatch {
namespace {

std::string random_text(std::mt19937& random, size_t most_pieces) {
  const std::vector<std::string> pieces{"a", " ", "é", "名", "e\u0301", "\x1b", "\n", "\xc2\x9b", "\xff", "\xe5\x90"};
  std::string text;
  for (size_t left = random() % most_pieces; left > 0; --left) text += pieces[random() % pieces.size()];
  return text;
}

TEST_CASE("printable text keeps letters and spells out controls") {
  CHECK(printable("é名\tx\x1b[0m\xc2\x9b\xff") == "é名 x\\u001b[0m\\u009b\ufffd");
}

TEST_CASE("any bytes become printable text that can be cut to any width") {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    const std::string text = printable(random_text(random, 30));
    const size_t width = 1 + random() % 30;
    const std::string cut = shortened(text, width);
    REQUIRE(printable(cut) == cut);
    REQUIRE(display_width(cut) <= width);
    REQUIRE((cut == text) == (display_width(text) <= width));
  }
}

TEST_CASE("wrapping counts columns, and leaves a long word whole") {
  CHECK(wrapped("名名 ab c spark.sql.shuffle.partitions d", 9, 2) ==
        "名名 ab\n  c\n  spark.sql.shuffle.partitions\n  d");
}

TEST_CASE("JSON stays valid whatever it is given") {
  JsonWriter json;
  json.begin_object().member("text", "\"\\\n\xff").member("nan", std::numeric_limits<double>::quiet_NaN());
  const std::string start = json.take();
  json.member("none", std::optional<int>()).member("list", std::vector{1, -2}).key("\"").value(true).end_object();
  CHECK(start + json.take() == R"({"text":"\"\\\n�","nan":null,"none":null,"list":[1,-2],"\"":true})");
}

TEST_CASE("a spool gives back what it was given, in pieces and whole") {
  std::mt19937 random(2);
  Spool spool;
  std::string whole;
  std::vector<Spool::Extent> extents;
  while (whole.size() < 1'000'000) {
    const std::string text = random_text(random, 5000);
    extents.push_back(spool.append(text));
    whole += text;
    const Spool::Extent earlier = extents[random() % extents.size()];
    REQUIRE(spool.read(earlier) == whole.substr(earlier.offset, earlier.length));
  }
  std::string drained;
  spool.drain([&](std::string_view text) { drained += text; });
  CHECK(drained == whole);
}

TEST_CASE("a later review updates or withdraws a finding by its id") {
  const Run run;
  const Query query;
  FindingLedger ledger;
  const auto review = [&](std::vector<Finding> findings, std::vector<std::string> withdrawn) {
    ledger.record({run, query, {}, true, std::move(findings), std::move(withdrawn)},
                  [](const Finding& finding) { return finding.summary; });
  };
  review({{.id = "stream", .summary = "first batch", .lost_seconds = 1},
          {.id = "wrong", .severity = Severity::critical, .summary = "withdrawn"},
          {.id = "other", .summary = "unchanged", .lost_seconds = 2}},
         {});
  review({{.id = "stream", .severity = Severity::warning, .summary = "two batches", .lost_seconds = 3}}, {"wrong"});

  std::vector<std::string> texts;
  for (const auto* entry : ledger.by_cost()) texts.push_back(ledger.text(*entry));
  CHECK(texts == std::vector<std::string>{"two batches", "unchanged"});
  CHECK(ledger.tally().by_severity == std::array<int64_t, 3>{1, 1, 0});
}

}  // namespace
}  // namespace sparkwatch
