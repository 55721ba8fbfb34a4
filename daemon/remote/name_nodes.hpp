#pragma once

#include <string>
#include <vector>

#include "remote/hadoop_conf.hpp"
#include "remote/location.hpp"

namespace sparkwatch {

// Throws std::invalid_argument if the URL names a NameNode in a way that no settings could make work.
void check_name_node(const StoreUrl& url);

// Where WebHDFS may be served for an hdfs://, webhdfs:// or swebhdfs:// URL, in the order to try: "http://nn1:9870".
// Throws std::invalid_argument if the settings do not say.
std::vector<std::string> name_node_urls(const StoreUrl& url, const HadoopConf& conf);

}  // namespace sparkwatch
