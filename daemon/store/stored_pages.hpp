#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

#include "store/search.hpp"

// The API's answers on applications and queries.
namespace sparkwatch {

class Database;

// Its message is for the person who followed the link.
class NotKept : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string find_applications(Database& database, const std::optional<std::string>& app_name, const Search& search);

// These throw NotKept. A finding that is stored takes the place of `key`.
std::string find_application(Database& database, uint64_t run_key);
std::string find_query(Database& database, uint64_t run_key, int64_t key, const std::string& finding_id);

}  // namespace sparkwatch
