find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
get_property(layers GLOBAL PROPERTY SPARKWATCH_LAYERS)
sparkwatch_layer(report PUBLIC ${layers} PRIVATE Boost::json PkgConfig::utf8proc)
