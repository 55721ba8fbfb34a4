find_package(CLI11 REQUIRED)
find_package(spdlog REQUIRED)
sparkwatch_layer(app PUBLIC sparkwatch_recorder sparkwatch_mcp spdlog::spdlog PRIVATE sparkwatch_ui CLI11::CLI11)
target_compile_definitions(sparkwatch_app PRIVATE SPARKWATCH_VERSION="${PROJECT_VERSION}")

add_executable(sparkwatch main.cpp)
target_link_libraries(sparkwatch PRIVATE sparkwatch_app)
# It takes a quarter less time than glibc's allocator on small logs. A sanitizer brings its own.
if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  pkg_check_modules(jemalloc REQUIRED IMPORTED_TARGET jemalloc)
  target_link_libraries(sparkwatch PRIVATE PkgConfig::jemalloc)
endif()
install(TARGETS sparkwatch)
