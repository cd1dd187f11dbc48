include(${CMAKE_CURRENT_LIST_DIR}/pykerTargets.cmake)

# pyker_compile(TARGET FILE [OUTPUT FOLDER] [OPTIONS FLAG...])
#
# Has the build run `pyker compile FILE --emit c`, and again when FILE or a module that it imports changes.
# TARGET gets the launchers, their header's folder and libpyker. It needs CMake 3.21.
function(pyker_compile target file)
  cmake_parse_arguments(PARSE_ARGV 2 given "" OUTPUT OPTIONS)
  if(DEFINED given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "pyker_compile does not take ${given_UNPARSED_ARGUMENTS}")
  endif()
  find_program(PYKER_COMMAND pyker REQUIRED)
  cmake_path(ABSOLUTE_PATH file NORMALIZE)
  cmake_path(GET file STEM LAST_ONLY stem)
  if(NOT stem MATCHES "^[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*$")
    message(FATAL_ERROR "pyker_compile needs a file whose stem is a name in C, and ${stem} is none")
  endif()
  set(folder ${stem}_cl)
  if(DEFINED given_OUTPUT)
    set(folder ${given_OUTPUT})
  endif()
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} NORMALIZE)
  set(depfile ${CMAKE_CURRENT_BINARY_DIR}/${target}_${stem}.d)
  add_custom_command(
    OUTPUT ${folder}/manifest.json ${folder}/${stem}_cl.c ${folder}/${stem}_cl.h
    COMMAND ${PYKER_COMMAND} compile ${file} --emit c -o ${folder} --depfile ${depfile} ${given_OPTIONS}
    DEPENDS ${file}
    DEPFILE ${depfile}
    VERBATIM)
  target_sources(${target} PRIVATE ${folder}/${stem}_cl.c)
  target_include_directories(${target} PRIVATE ${folder})
  target_link_libraries(${target} PRIVATE pyker::pyker)
endfunction()
