find_package(spdlog REQUIRED)
sparkwatch_layer(pipeline PUBLIC sparkwatch_detectors sparkwatch_remote PRIVATE spdlog::spdlog Threads::Threads)
