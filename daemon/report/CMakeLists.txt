find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
sparkwatch_layer(report PUBLIC sparkwatch_pipeline PRIVATE Boost::json PkgConfig::utf8proc)
