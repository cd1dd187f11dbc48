# tree-sitter and its Python grammar, compiled from their makers' source packages on PyPI. Linking the grammar
# in lets the C++ tests parse without an interpreter. 0.23.6 is the newest source package that holds the
# grammar's scanner.
#
# To build offline, put the two archives of cmake/tree-sitter.txt in PYKER_DOWNLOADS.
set(PYKER_DOWNLOADS ${PROJECT_SOURCE_DIR}/build/downloads CACHE PATH "Where source packages are kept")

set(runtime_package tree-sitter-0.23.2)
set(grammar_package tree_sitter_python-0.23.6)
set(unpacked ${PROJECT_BINARY_DIR}/third-party)

foreach(package ${runtime_package} ${grammar_package})
  if(NOT EXISTS ${PYKER_DOWNLOADS}/${package}.tar.gz)
    execute_process(
      COMMAND ${Python_EXECUTABLE} -m pip download --quiet --no-deps --require-hashes
              --no-binary tree-sitter,tree-sitter-python --dest ${PYKER_DOWNLOADS}
              --requirement ${CMAKE_CURRENT_LIST_DIR}/tree-sitter.txt
      COMMAND_ERROR_IS_FATAL ANY)
  endif()
  if(NOT EXISTS ${unpacked}/${package})
    file(ARCHIVE_EXTRACT INPUT ${PYKER_DOWNLOADS}/${package}.tar.gz DESTINATION ${unpacked})
  endif()
endforeach()

set(core ${unpacked}/${runtime_package}/tree_sitter/core/lib)
set(grammar ${unpacked}/${grammar_package}/src)

# The grammar's package leaves out the headers that it includes as tree_sitter/*.h. The runtime has them.
foreach(header parser.h array.h alloc.h ts_assert.h)
  configure_file(${core}/src/${header} ${grammar}/tree_sitter/${header} COPYONLY)
endforeach()

add_library(tree_sitter STATIC ${core}/src/lib.c ${grammar}/parser.c ${grammar}/scanner.c)
target_include_directories(tree_sitter SYSTEM PUBLIC ${core}/include PRIVATE ${core}/src)
target_compile_definitions(tree_sitter PRIVATE _POSIX_C_SOURCE=200112L _DEFAULT_SOURCE TREE_SITTER_HIDE_SYMBOLS)
target_compile_options(tree_sitter PRIVATE -w)
