# Run as a script: writes OUTPUT, a C++ file that holds the text of each of the Python files in SOURCES.
set(text "#include \"frontend/library/prelude.h\"\n\nstd::vector<std::string_view> pyker::frontend::prelude_texts() {\n  return {\n")
foreach(source ${SOURCES})
  file(READ ${source} contents)
  string(APPEND text "R\"prelude(${contents})prelude\",\n")
endforeach()
file(WRITE ${OUTPUT} "${text}  };\n}\n")
