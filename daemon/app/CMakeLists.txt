find_package(CLI11 REQUIRED)
find_package(spdlog REQUIRED)
find_package(yaml-cpp REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
get_property(layers GLOBAL PROPERTY SPARKWATCH_LAYERS)
sparkwatch_layer(app PUBLIC ${layers} spdlog::spdlog
  PRIVATE sparkwatch_ui CLI11::CLI11 ${YAML_CPP_LIBRARIES} PkgConfig::re2)
target_compile_definitions(sparkwatch_app PRIVATE SPARKWATCH_VERSION="${PROJECT_VERSION}")
# Wiring runs once, so build time matters more here than speed.
target_compile_options(sparkwatch_app PRIVATE -O0)

add_executable(sparkwatch main.cpp)
# The linker keeps the first copy of each template that it meets, so the optimised layers must come first.
foreach(layer ${layers})
  target_sources(sparkwatch PRIVATE $<TARGET_OBJECTS:${layer}>)
endforeach()
target_link_libraries(sparkwatch PRIVATE sparkwatch_app)
install(TARGETS sparkwatch)
