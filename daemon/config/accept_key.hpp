#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "config/config_key.hpp"
#include "pipeline/acceptance.hpp"

namespace sparkwatch {

using AcceptancesByName = std::map<std::string, std::vector<std::shared_ptr<const Acceptance>>>;

// The key `accept`, bound to `accepted`.
ConfigKey accept_key(AcceptancesByName& accepted);

}  // namespace sparkwatch
