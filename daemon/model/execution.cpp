#include "model/execution.hpp"

namespace sparkwatch {

std::optional<std::string_view> property(const Application& application, const Execution& execution,
                                         std::string_view key) {
  for (const Properties* properties : {&execution.properties, &application.properties}) {
    if (const auto found = properties->find(key); found != properties->end()) return found->second;
  }
  return std::nullopt;
}

const std::string& owner(const Application& application, const Execution& execution) {
  return execution.user.empty() ? application.user : execution.user;
}

}  // namespace sparkwatch
