#pragma once

#include "api/json_writer.hpp"
#include "model/account.hpp"

namespace sparkwatch {

// Adds `lost_seconds`, `lost_core_seconds` and `account` to the open object.
JsonWriter& add_account(JsonWriter& json, const Account& account);

}  // namespace sparkwatch
