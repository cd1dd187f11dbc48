# Run as a script: writes OUTPUT, a C++ file in which FUNCTION returns the text of each of the files in SOURCES.
set(text "#include \"${HEADER}\"\n\nstd::vector<std::string_view> ${FUNCTION}() {\n  return {\n")
foreach(source ${SOURCES})
  file(READ ${source} contents)
  string(APPEND text "R\"embedded(${contents})embedded\",\n")
endforeach()
file(WRITE ${OUTPUT} "${text}  };\n}\n")
