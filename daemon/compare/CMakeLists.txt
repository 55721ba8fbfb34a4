sparkwatch_layer(compare PUBLIC sparkwatch_pipeline)
# It works once for each query and not for each event, so it is built for a quick compile.
target_compile_options(sparkwatch_compare PRIVATE $<$<CONFIG:Release>:-O1>)
