find_package(CURL REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
sparkwatch_layer(http PUBLIC sparkwatch_model PRIVATE ${CMAKE_DL_LIBS} PkgConfig::re2)
target_include_directories(sparkwatch_http SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
