get_property(layers GLOBAL PROPERTY SPARKWATCH_LAYERS)
foreach(layer ${layers})
  target_compile_options(${layer} PUBLIC -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
  target_compile_definitions(${layer} PUBLIC _GLIBCXX_ASSERTIONS)
  target_link_options(${layer} INTERFACE -fsanitize=fuzzer,address,undefined)
endforeach()

add_executable(fuzz_framings framings.cpp)
target_link_libraries(fuzz_framings PRIVATE sparkwatch_watcher)

add_executable(fuzz_events events.cpp event_mutator.cpp)
target_link_libraries(fuzz_events PRIVATE sparkwatch_pipeline)

add_executable(fuzz_plan_strings plan_strings.cpp)
target_link_libraries(fuzz_plan_strings PRIVATE sparkwatch_reconstructor)
