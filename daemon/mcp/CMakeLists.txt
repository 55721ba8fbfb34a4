find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)
sparkwatch_layer(mcp PUBLIC sparkwatch_report PRIVATE Boost::json)
target_compile_definitions(sparkwatch_mcp PRIVATE SPARKWATCH_VERSION="${PROJECT_VERSION}")
