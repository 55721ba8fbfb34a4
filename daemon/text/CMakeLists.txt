sparkwatch_layer(text PUBLIC sparkwatch_pipeline PRIVATE PkgConfig::utf8proc)
