find_package(simdjson REQUIRED)
sparkwatch_layer(events PUBLIC sparkwatch_plan PRIVATE simdjson::simdjson)
# Without optimisation simdjson turns on its development checks, which abort on deep plans.
target_compile_definitions(sparkwatch_events PRIVATE SIMDJSON_DEVELOPMENT_CHECKS=0)
