sparkwatch_layer(text PUBLIC sparkwatch_compare PRIVATE PkgConfig::utf8proc)
