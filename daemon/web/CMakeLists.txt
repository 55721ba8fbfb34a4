find_package(Boost 1.81 REQUIRED CONFIG)
find_package(OpenSSL 3 REQUIRED)
find_package(spdlog REQUIRED)
pkg_check_modules(crypt REQUIRED IMPORTED_TARGET libcrypt)
sparkwatch_layer(web PRIVATE sparkwatch_model Boost::headers OpenSSL::SSL PkgConfig::crypt spdlog::spdlog Threads::Threads)
# Asio and Beast take three times as long to compile optimised, and a few requests a minute do not need it.
target_compile_options(sparkwatch_web PRIVATE -O0)
set_source_files_properties(server.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
