add_subdirectory(../replay ../replay)
sparkwatch_layer(reconstructor PUBLIC sparkwatch_events sparkwatch_replay)
