#include "remote/hadoop_conf.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cstdlib>

#include "remote/name_nodes.hpp"
#include "support/files.hpp"
#include "support/property.hpp"

namespace sparkwatch::test {
namespace {

using HadoopValues = std::map<std::string, std::string>;

std::string hadoop_property(std::string_view name, std::string_view value, std::string_view more = "") {
  return fmt::format("<property><name>{}</name><value>{}</value>{}</property>", name, value, more);
}

std::string hadoop_site(std::string_view content) {
  return fmt::format(R"(<configuration xmlns:xi="http://www.w3.org/2001/XInclude">{}</configuration>)", content);
}

HadoopConf hadoop_conf_of(const HadoopValues& values) {
  StoreSettings settings;
  for (const auto& [key, value] : values) settings.spark_properties["spark.hadoop." + key] = value;
  return {{}, settings};
}

std::string name_nodes_for(const std::string& url, const HadoopValues& values) {
  return fmt::format("{}", fmt::join(name_node_urls(split_url(url), hadoop_conf_of(values)), " "));
}

TEST_CASE("Hadoop's files are read as people save them") {
  const Scratch folder;
  write(folder / "core-site.xml",
        "\xEF\xBB\xBF<?xml version=\"1.0\"?>\r\n<?xml-stylesheet type=\"text/xsl\" href=\"configuration.xsl\"?>\r\n"
        "<!-- licence -->" +
            hadoop_site(hadoop_property(" fs.default.name\r\n", "\r\n  hdfs://a<!-- was b -->:9000 ") + "<!--" +
                        hadoop_property("old", "1") + "-->" + R"(<property name="short" value="form"/>)" +
                        hadoop_property("text", "<![CDATA[a&b]]>&lt;") + hadoop_property("list", " a,\n b ,,")));
  const HadoopConf conf(folder.path(), {});
  CHECK(conf.get("fs.defaultFS") == "hdfs://a:9000");
  CHECK(conf.get("old").empty());
  CHECK(conf.get("short") == "form");
  CHECK(conf.get("text") == "a&b<");
  CHECK(conf.get_list("list") == std::vector<std::string>{"a", "b"});
}

TEST_CASE("a later Hadoop file wins unless the setting is final, and Spark's settings always do") {
  const Scratch folder;
  const std::string_view is_final = "<final>true</final>";
  write(folder / "core-site.xml", hadoop_site(hadoop_property("a", "core") + hadoop_property("b", "core", is_final) +
                                              hadoop_property("c", "core", is_final)));
  write(folder / "hdfs-site.xml", hadoop_site(hadoop_property("a", "hdfs") + hadoop_property("b", "hdfs")));
  const HadoopConf conf(folder.path(), {{{"spark.hadoop.c", "spark"}}});
  CHECK(conf.get("a") + conf.get("b") + conf.get("c") == "hdfscorespark");
}

TEST_CASE("Hadoop's includes are followed, and faults in them are named") {
  const Scratch folder;
  write(folder / "one.xml", hadoop_site(hadoop_property("a", "1")));
  write(folder / "two.xml", hadoop_property("b", "2"));
  write(folder / "core-site.xml",
        hadoop_site(fmt::format(R"(<xi:include href="one.xml"/><xi:include href="file://{}"/>)", folder / "two.xml") +
                    R"(<xi:include href="gone.xml"><xi:fallback>)" + hadoop_property("c", "3") +
                    "</xi:fallback></xi:include>"));
  const HadoopConf conf(folder.path(), {});
  CHECK(conf.get("a") + conf.get("b") + conf.get("c") == "123");

  const auto refuses = [&](const std::string& content, const char* cause) {
    write(folder / "hdfs-site.xml", hadoop_site(content));
    CHECK_THROWS_WITH_AS(HadoopConf(folder.path(), {}), doctest::Contains(cause), std::invalid_argument);
  };
  refuses(R"(<xi:include href="gone.xml"/>)", "gone.xml: No such file");
  refuses(R"(<xi:include href="hdfs-site.xml"/>)", "include itself");
  std::string nested;
  for (int depth = 0; depth < 40; ++depth) nested = hadoop_site(nested);
  refuses(nested, "nests over 32 deep");
}

TEST_CASE("no cut of a Hadoop file passes for a shorter one") {
  const Scratch folder;
  const std::string whole = hadoop_site(hadoop_property("a", "1") + hadoop_property("b", "2"));
  check_property(50, [&] {
    write(folder / "core-site.xml", whole.substr(0, any_between<size_t>(0, whole.size() - 2)));
    RC_ASSERT_THROWS_AS(HadoopConf(folder.path(), {}), std::invalid_argument);
  });
}

TEST_CASE("Hadoop's variables are filled in") {
  setenv("SPARKWATCH_TEST_HOST", "nn1", 1);
  const HadoopConf conf = hadoop_conf_of({{"port", "9870"},
                                          {"which", "port"},
                                          {"address", "${env.SPARKWATCH_TEST_HOST}:${${which}}"},
                                          {"fallback", "${env.SPARKWATCH_TEST_UNSET:-nn-2}"},
                                          {"loop", "${loop}"},
                                          {"unset", "${nothing}"}});
  CHECK(conf.get("address") == "nn1:9870");
  CHECK(conf.get("fallback") == "nn-2");
  CHECK_THROWS_WITH(std::ignore = conf.get("loop"), doctest::Contains("refers to itself"));
  CHECK_THROWS_WITH(std::ignore = conf.get("unset"), doctest::Contains("nothing"));
}

TEST_CASE("a URL leads to its NameNodes' web addresses") {
  HadoopValues conf{{"fs.defaultFS", "hdfs://prod"},
                    {"dfs.nameservices", "prod, archive"},
                    {"dfs.ha.namenodes.prod", "a,b"},
                    {"dfs.namenode.rpc-address.prod.a", "nn1:8020"},
                    {"dfs.namenode.rpc-address.prod.b", "nn2:8020"},
                    {"dfs.namenode.http-address.prod.a", "web1:1001"},
                    {"dfs.namenode.http-address.prod.b", "0.0.0.0:1002"},
                    {"dfs.namenode.https-address.prod.a", "nn1:2001"},
                    {"dfs.namenode.https-address.prod.b", "nn2:2002"},
                    {"dfs.namenode.rpc-address.archive", "nn1:9000"},
                    {"dfs.namenode.http-address.archive", "nn1:1003"}};
  for (const char* url : {"hdfs:///logs", "webhdfs:///logs", "hdfs://prod/logs", "hdfs://prod:8020", "webhdfs://prod",
                          "hdfs://NN2/logs", "hdfs://nn1:8020/logs"}) {
    CHECK_MESSAGE(name_nodes_for(url, conf) == "http://web1:1001 http://nn2:1002", url);
  }
  CHECK(name_nodes_for("hdfs://archive", conf) == "http://nn1:1003");
  CHECK(name_nodes_for("hdfs://nn1:9000", conf) == "http://nn1:1003");
  CHECK(name_nodes_for("webhdfs://[::1]:14000", conf) == "http://[::1]:14000");
  CHECK(name_nodes_for("swebhdfs://prod", conf) == "https://nn1:2001 https://nn2:2002");
  conf["dfs.http.policy"] = "HTTPS_ONLY";
  CHECK(name_nodes_for("hdfs:///logs", conf) == "https://nn1:2001 https://nn2:2002");

  CHECK(name_nodes_for("hdfs://nn:8020", {{"dfs.http.address", "0.0.0.0:1004"}}) == "http://nn:1004");
  CHECK(name_nodes_for("hdfs://nn:8020", {}) == "http://nn:9870 http://nn:50070");
  CHECK(name_nodes_for("swebhdfs://nn", {}) == "https://nn:9871 https://nn:50470");
  CHECK_THROWS_WITH(name_nodes_for("hdfs://x", {{"dfs.ha.namenodes.x", "a"}}), doctest::Contains("http-address.x.a"));
  CHECK_THROWS_WITH(name_nodes_for("hdfs://nn:port", {}), doctest::Contains("HOST:PORT"));
  CHECK_THROWS_WITH(name_nodes_for("hdfs:///a", {{"fs.defaultFS", "s3a://b"}}), doctest::Contains("fs.defaultFS"));
}

}  // namespace
}  // namespace sparkwatch::test
