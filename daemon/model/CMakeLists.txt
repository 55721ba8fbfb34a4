find_package(fmt REQUIRED GLOBAL)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET GLOBAL libxxhash)
sparkwatch_layer(model PUBLIC fmt::fmt PRIVATE PkgConfig::xxhash)
