sparkwatch_layer(report PUBLIC sparkwatch_api)
