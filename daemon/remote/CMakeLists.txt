find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)
find_package(OpenSSL 3 REQUIRED)
find_package(pugixml REQUIRED)
find_package(simdjson REQUIRED)
find_package(spdlog REQUIRED)
pkg_check_modules(gssapi REQUIRED IMPORTED_TARGET krb5-gssapi)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
sparkwatch_layer(remote PUBLIC sparkwatch_watcher
  PRIVATE sparkwatch_http Boost::json spdlog::spdlog PkgConfig::re2 Threads::Threads OpenSSL::Crypto simdjson::simdjson
  PkgConfig::gssapi pugixml::pugixml)
