find_program(ESBUILD esbuild REQUIRED)
find_file(PREACT preact/src/preact.js PATH_SUFFIXES share/nodejs REQUIRED)
find_file(DAGRE dagre/dist/dagre.min.js PATH_SUFFIXES share/nodejs REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.ts *.tsx *.css)
set(here ${CMAKE_CURRENT_SOURCE_DIR})
add_custom_command(
  OUTPUT assets.cpp
  BYPRODUCTS main.js main.css
  COMMAND ${ESBUILD} ${here}/main.tsx --bundle --minify --target=es2020 --log-level=warning --outdir=.
          --alias:preact=${PREACT} --alias:dagre=${DAGRE}
  COMMAND ${CMAKE_COMMAND} -P ${here}/embed.cmake
  DEPENDS ${sources} tsconfig.json embed.cmake
  COMMENT "Bundling the pages"
  VERBATIM)

add_library(sparkwatch_ui STATIC assets.cpp)
target_include_directories(sparkwatch_ui PUBLIC ${PROJECT_SOURCE_DIR}/daemon)
