#include "remote/store_settings.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cstdlib>
#include <stdexcept>

namespace sparkwatch {

std::string StoreSettings::hadoop(const std::string& key) const {
  static const RE2 kReference(R"((.*?)\$\{env\.(\w+)(:?-[^}]*)?\})", RE2::Latin1);
  const std::string written = spark("spark.hadoop." + key);
  re2::StringPiece rest(written);
  std::string value;
  for (std::string before, name, fallback; RE2::Consume(&rest, kReference, &before, &name, &fallback);) {
    const char* found = std::getenv(name.c_str());
    if (found == nullptr && fallback.empty()) {
      throw std::invalid_argument(fmt::format("spark.hadoop.{} needs the variable {}, which is not set", key, name));
    }
    const bool falls_back = found == nullptr || (*found == '\0' && fallback.starts_with(':'));
    value += before + (falls_back ? fallback.substr(fallback.find('-') + 1) : found);
  }
  return value.append(rest.data(), rest.size());
}

}  // namespace sparkwatch
