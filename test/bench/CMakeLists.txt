find_package(simdjson REQUIRED)
pkg_check_modules(bare_codecs REQUIRED IMPORTED_TARGET libzstd liblz4 liblzf snappy)
add_executable(bare EXCLUDE_FROM_ALL bare.cpp bare_codecs.cpp)
target_link_libraries(bare PRIVATE simdjson::simdjson PkgConfig::bare_codecs PkgConfig::xxhash Threads::Threads)

add_executable(replay_time EXCLUDE_FROM_ALL replay_time.cpp)
target_link_libraries(replay_time PRIVATE sparkwatch_replay)
