find_package(fmt REQUIRED GLOBAL)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET GLOBAL libxxhash)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)
sparkwatch_layer(model PUBLIC fmt::fmt PRIVATE PkgConfig::xxhash PkgConfig::utf8proc)
