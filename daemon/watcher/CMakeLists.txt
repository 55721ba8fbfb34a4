pkg_check_modules(codecs REQUIRED IMPORTED_TARGET libzstd liblz4 liblzf snappy zlib libarchive)
sparkwatch_layer(watcher PUBLIC sparkwatch_model PRIVATE PkgConfig::codecs PkgConfig::xxhash)
