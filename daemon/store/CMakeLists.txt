find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)
find_package(SQLiteCpp REQUIRED GLOBAL)
find_package(SQLite3 3.38 REQUIRED GLOBAL)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
sparkwatch_layer(store PUBLIC sparkwatch_pipeline SQLiteCpp SQLite::SQLite3
  PRIVATE Boost::json PkgConfig::utf8proc PkgConfig::zstd)
