find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)
find_package(spdlog REQUIRED)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
sparkwatch_layer(exporters PUBLIC sparkwatch_http sparkwatch_store sparkwatch_report
  PRIVATE Boost::json spdlog::spdlog PkgConfig::prometheus PkgConfig::re2)
