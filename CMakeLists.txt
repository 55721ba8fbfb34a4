cmake_minimum_required(VERSION 3.25)
project(sparkwatch VERSION 0.1.0 LANGUAGES C CXX)

option(SPARKWATCH_TESTS "Build the tests" OFF)
option(SPARKWATCH_FUZZ "Build the libFuzzer targets, with ASan and UBSan; needs Clang" OFF)
# Most of a cold build would otherwise go into parsing the same headers and templates again for every file.
option(CMAKE_UNITY_BUILD "Compile each folder's files in batches" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 20)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)

include(GNUInstallDirs)
include(cmake/layer.cmake)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(daemon/web/ui)
foreach(layer model http watcher remote plan events replay reconstructor compare detectors pipeline text store api report mcp
              exporters web config recorder app)
  add_subdirectory(daemon/${layer})
endforeach()

include(cmake/packaging.cmake)

if(SPARKWATCH_TESTS)
  add_subdirectory(test/unit)
  add_subdirectory(test/bench)
endif()
if(SPARKWATCH_FUZZ)
  add_subdirectory(test/fuzz)
endif()
