find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)
find_package(spdlog REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
sparkwatch_layer(remote PUBLIC sparkwatch_watcher
  PRIVATE sparkwatch_http Boost::json spdlog::spdlog PkgConfig::re2 Threads::Threads)
