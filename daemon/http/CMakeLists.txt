find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS url)
find_package(CURL REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
sparkwatch_layer(http PUBLIC sparkwatch_model PRIVATE Boost::url CURL::libcurl PkgConfig::re2)
