# Writes assets.cpp, which defines what assets.hpp declares, from main.js and main.css in the working directory.
function(embed name path)
  file(READ ${path} text)
  if(text MATCHES "</script|</style|<!--")
    message(FATAL_ERROR "${path} holds ${CMAKE_MATCH_0}, so it cannot be written into a report")
  endif()
  file(SHA256 ${path} hex)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes ${hex})
  execute_process(COMMAND printf ${bytes} COMMAND base64
                  OUTPUT_VARIABLE hash OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(APPEND assets.cpp "const std::string_view ${name} = R\"sparkwatch(${text})sparkwatch\"sv;\n"
                         "const std::string_view ${name}_hash = \"sha256-${hash}\"sv;\n")
endfunction()

file(WRITE assets.cpp "#include \"web/ui/assets.hpp\"\nusing namespace std::literals;\nnamespace sparkwatch::ui {\n")
embed(script main.js)
embed(style main.css)
file(APPEND assets.cpp "}\n")
