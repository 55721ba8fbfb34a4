find_package(CURL REQUIRED)
sparkwatch_layer(http PUBLIC sparkwatch_model PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(sparkwatch_http SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
