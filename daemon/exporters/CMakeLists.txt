find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)
find_package(CURL REQUIRED)
find_package(spdlog REQUIRED)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
sparkwatch_layer(exporters PUBLIC sparkwatch_store sparkwatch_report
  PRIVATE Boost::json ${CMAKE_DL_LIBS}  spdlog::spdlog PkgConfig::prometheus PkgConfig::re2)
target_include_directories(sparkwatch_exporters SYSTEM PUBLIC ${CURL_INCLUDE_DIRS})
