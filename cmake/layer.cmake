# sparkwatch_layer(NAME [PUBLIC libs...] [PRIVATE libs...]): the sources under this folder as the library sparkwatch_NAME.
function(sparkwatch_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(sparkwatch_${name} STATIC ${sources})
  target_include_directories(sparkwatch_${name} PUBLIC ${PROJECT_SOURCE_DIR}/daemon)
  target_link_libraries(sparkwatch_${name} ${ARGN})
  set_property(GLOBAL APPEND PROPERTY SPARKWATCH_LAYERS sparkwatch_${name})
endfunction()
