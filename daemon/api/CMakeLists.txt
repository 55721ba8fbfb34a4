find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)
sparkwatch_layer(api PUBLIC sparkwatch_store sparkwatch_text PRIVATE sparkwatch_http Boost::json)
