sparkwatch_layer(plan PUBLIC sparkwatch_model)
