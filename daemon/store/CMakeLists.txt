find_package(SQLiteCpp REQUIRED GLOBAL)
find_package(SQLite3 REQUIRED GLOBAL)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
sparkwatch_layer(store PUBLIC sparkwatch_report SQLiteCpp SQLite::SQLite3 PRIVATE PkgConfig::zstd)
