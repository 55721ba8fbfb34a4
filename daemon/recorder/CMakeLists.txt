find_package(spdlog REQUIRED)
sparkwatch_layer(recorder PUBLIC sparkwatch_config PRIVATE spdlog::spdlog)
