#include "plan/operators.hpp"

#include <doctest/doctest.h>

#include "plan/column_names.hpp"
#include "plan/dialect.hpp"

namespace sparkwatch {
namespace {

using Names = std::vector<std::string>;

Node node(const std::string& name, const std::string& rest) {
  Plan plan{.nodes = {{.name = name, .text = name + rest}}};
  look_up_names(plan);
  return plan[0];
}

std::string table_at(const std::string& paths) {
  Node scan = node("Scan parquet", " [id#1L]");
  scan.metadata = {{"Location", "InMemoryFileIndex(1 paths)[" + paths + "]"}};
  return read_scan(scan).table;
}

}  // namespace

TEST_CASE("joins are read in Spark's and in vendors' spellings") {
  const Node merge = node("SortMergeJoin(skew=true)", " [a#1, substr(b#2, 1, 3)], [c#3, d#4L], LeftOuter, (x#5 < y#6)");
  CHECK(read_join(merge).left_keys == Expressions{"a#1", "substr(b#2, 1, 3)"});
  CHECK(read_join(merge).type == JoinType::left_outer);
  CHECK(read_join(merge).condition == "(x#5 < y#6)");
  CHECK(read_join(merge).skew_split);
  CHECK(operator_name(merge) == "SortMergeJoin");

  const Node photon = node("PhotonBroadcastNestedLoopJoin", " Inner, BuildRight");
  CHECK(read_join(photon).strategy == JoinStrategy::nested_loop);
  CHECK(read_join(photon).build_side == Side::right);
  const Node gpu =
      node("GpuShuffledHashJoin", " [a#12], [b#14], ExistenceJoin(exists#9), GpuBuildLeft, false, [loreId=7]");
  CHECK(read_join(gpu).type == JoinType::other);
  CHECK(read_join(gpu).right_keys == Expressions{"b#14"});
}

TEST_CASE("shuffles give their keys, their count and who asked for them") {
  const Node range = node("Exchange", " rangepartitioning(k#1 ASC NULLS FIRST, 200), REPARTITION_BY_NUM, [plan_id=3]");
  CHECK(read_shuffle(range).partitioning == Partitioning::range);
  CHECK(read_shuffle(range).keys == Expressions{"k#1 ASC NULLS FIRST"});
  CHECK(read_shuffle(range).partitions == 200);
  CHECK(read_shuffle(range).origin == ShuffleOrigin::repartition_by_number);
  CHECK(read_shuffle(node("Exchange", " SinglePartition, ENSURE_REQUIREMENTS, [id=#48]")).partitions == 1);
  CHECK(read_shuffle(node("Exchange", " RoundRobinPartitioning(10)")).partitioning == Partitioning::round_robin);
}

TEST_CASE("a window's lists are told apart when one is left out") {
  const Node ordered = node("Window", " [sum(v#2) AS s#3], [day#1 ASC NULLS FIRST]");
  CHECK(read_window(ordered).partition_keys.empty());
  const Node partitioned = node("Window", " [sum(v#2) AS s#3], [shop#1]");
  CHECK(read_window(partitioned).partition_keys == Expressions{"shop#1"});
}

TEST_CASE("a table that is only a path is named by its root folder, or not at all") {
  CHECK(table_at("s3://bucket/secret/orders") == "orders");
  CHECK(table_at("s3://bucket/secret/orders/") == "orders");
  CHECK(table_at("s3://bucket/orders/customer=secret/day=1") == "orders");
  CHECK(table_at("s3://bucket/orders/2027/01/02") == "orders");
  CHECK(table_at("file:/data/orders/part-0001.parquet") == "orders");
  CHECK(table_at("file:/data/orders/a.csv, file:/data/orders/b.csv") == "orders");
  CHECK(table_at("file:/data/secret/ord...").empty());
  CHECK(table_at("s3a://key:secret@bucket").empty());
  CHECK(table_at("s3://bucket/2027/01/02").empty());
  CHECK(table_at("file:/inbox/secret.csv.gz").empty());
  CHECK(read_scan(node("Scan parquet spark_catalog.shop.orders", "[id#1L]")).table == "shop.orders");
  const Node query = node("Scan JDBCRelation((select * from t where pin = 1234) q) [numPartitions=1]", " [id#1]");
  CHECK(read_scan(query).table.empty());
  CHECK(operator_name(query) == "Scan JDBCRelation");
}

TEST_CASE("column names never take a literal with them") {
  const Plan plan{
      .nodes = {
          node("Project", " [secret AS secret#7, upper(order id#2) AS _w0#8, (price#3 * 1234) AS (price * 1234)#9]"),
          node("Scan parquet", " [größe#1,order id#2,price#3]")}};
  const ColumnNames names(plan);
  CHECK(names.in({"concat(größe#1, secret#12, order id#2)"}) == Names{"größe", "order id"});
  CHECK(names.in({"concat(secret#3, a)"}).empty());
  CHECK(names.in({"secret#7"}).empty());
  CHECK(names.in({"_w0#8 ASC NULLS FIRST", "(price * 1234)#9"}) == Names{"order id", "price"});
  CHECK(names.in({"email LIKE %secret%#56"}).empty());
  CHECK(names.in({"total#55L"}) == Names{"total"});
}

TEST_CASE("conditions are split at AND only, and unbalanced text comes back whole") {
  CHECK(conjuncts("((a#1 AND (b#2 OR c#3)) AND f(d#4 AND e#5))") ==
        Expressions{"a#1", "(b#2 OR c#3)", "f(d#4 AND e#5)"});
  CHECK(split_outside_brackets("a, f(b, [c...") == Expressions{"a", "f(b, [c..."});
  CHECK(without_ids("(a#1L = #b) AND c#22") == "(a = #b) AND c");
}

}  // namespace sparkwatch
