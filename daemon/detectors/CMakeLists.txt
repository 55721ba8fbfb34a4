sparkwatch_layer(detectors PUBLIC sparkwatch_reconstructor)
# Detectors seldom get past their floors, and are mostly sentences, so they are built for a quick compile.
target_compile_options(sparkwatch_detectors PRIVATE $<$<CONFIG:Release>:-O1>)
