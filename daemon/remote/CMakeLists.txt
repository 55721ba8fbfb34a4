find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)
find_package(OpenSSL 3 REQUIRED)
find_package(pugixml REQUIRED)
find_package(simdjson REQUIRED)
find_package(spdlog REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
sparkwatch_layer(remote PUBLIC sparkwatch_watcher
  PRIVATE sparkwatch_http Boost::json spdlog::spdlog PkgConfig::re2 Threads::Threads OpenSSL::Crypto simdjson::simdjson
  # Each shared library slows every command's start. Kerberos is loaded when a cluster asks for it.
  $<IF:$<TARGET_EXISTS:pugixml::static>,pugixml::static,pugixml::pugixml>)
