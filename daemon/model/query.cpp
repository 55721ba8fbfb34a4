#include "model/query.hpp"

namespace sparkwatch {

std::optional<std::string_view> property(const Run& run, const Query& query, std::string_view key) {
  for (const Properties* properties : {&query.properties, &run.properties}) {
    if (const auto found = properties->find(key); found != properties->end()) return found->second;
  }
  return std::nullopt;
}

const std::string& owner(const Run& run, const Query& query) { return query.user.empty() ? run.user : query.user; }

}  // namespace sparkwatch
