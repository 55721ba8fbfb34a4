find_package(CLI11 REQUIRED)
find_package(spdlog REQUIRED)
sparkwatch_layer(app PUBLIC sparkwatch_recorder sparkwatch_mcp spdlog::spdlog PRIVATE sparkwatch_ui CLI11::CLI11)
target_compile_definitions(sparkwatch_app PRIVATE SPARKWATCH_VERSION="${PROJECT_VERSION}")

add_executable(sparkwatch main.cpp)
target_link_libraries(sparkwatch PRIVATE sparkwatch_app)
install(TARGETS sparkwatch)
