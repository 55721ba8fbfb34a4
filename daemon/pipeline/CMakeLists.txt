find_package(spdlog REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
sparkwatch_layer(pipeline PUBLIC sparkwatch_compare sparkwatch_detectors sparkwatch_remote
  PRIVATE spdlog::spdlog PkgConfig::re2 Threads::Threads)
