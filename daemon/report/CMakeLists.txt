find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)
sparkwatch_layer(report PUBLIC sparkwatch_compare PRIVATE sparkwatch_http Boost::json PkgConfig::utf8proc)
