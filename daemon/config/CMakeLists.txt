find_package(yaml-cpp REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
sparkwatch_layer(config PUBLIC sparkwatch_exporters sparkwatch_web PRIVATE ${YAML_CPP_LIBRARIES} PkgConfig::re2)
