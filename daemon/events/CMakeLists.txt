find_package(simdjson REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
sparkwatch_layer(events PUBLIC sparkwatch_plan PRIVATE PkgConfig::re2 simdjson::simdjson)
# Without optimisation simdjson turns on its development checks, which abort on deep plans.
target_compile_definitions(sparkwatch_events PRIVATE SIMDJSON_DEVELOPMENT_CHECKS=0)
