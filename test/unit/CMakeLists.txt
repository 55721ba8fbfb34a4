find_package(doctest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(unit_tests ${sources})
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(unit_tests PRIVATE .)
target_compile_definitions(unit_tests PRIVATE SPARKWATCH_TEST_LOGS="${PROJECT_SOURCE_DIR}/test/logs")
# The code under test is optimised already, and the tests compile in half the time without.
target_compile_options(unit_tests PRIVATE -O0)
get_property(layers GLOBAL PROPERTY SPARKWATCH_LAYERS)
target_link_libraries(unit_tests PRIVATE ${layers} doctest::doctest rapidcheck)
