#pragma once

#include <SQLiteCpp/Database.h>

namespace sparkwatch {

// For migrations of text that an earlier release stored with its credentials: `masked(TEXT)`, `masked_json(TEXT)` for
// each string in JSON but the links, and `masked_page(BLOB)` for the same in a compressed page.
void add_masking_functions(SQLite::Database& connection);

}  // namespace sparkwatch
