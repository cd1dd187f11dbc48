execute_process(
  COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)

# NOMINSIZE: the call path is in these files, so they are optimised for speed.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(_native NB_STATIC NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
pyker_configure(_native)
target_link_libraries(_native PRIVATE pyker_array pyker_cli random123 Python::NumPy)
install(TARGETS _native LIBRARY DESTINATION pyker)
# The native device opens it at first use.
file(REAL_PATH ${SLEEF_LIBRARY} sleef)
install(FILES ${sleef} DESTINATION pyker/_libraries RENAME libsleef${CMAKE_SHARED_LIBRARY_SUFFIX})
# The host runs the kernel-language code as Python.
install(DIRECTORY ${PROJECT_SOURCE_DIR}/frontend/prelude/ DESTINATION pyker/_prelude PATTERN __pycache__ EXCLUDE)

# With this build folder on PYTHONPATH, `import pyker` finds the extension beside links to the sources.
set(package ${CMAKE_CURRENT_BINARY_DIR}/pyker)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(GLOB old_links ${package}/*)
foreach(link ${old_links})
  if(IS_SYMLINK ${link})
    file(REMOVE ${link})
  endif()
endforeach()
file(MAKE_DIRECTORY ${package}/_libraries)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/pyker pyker/*)
list(REMOVE_ITEM modules __pycache__)
foreach(module ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/pyker/${module} ${package}/${module} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/frontend/prelude ${package}/_prelude SYMBOLIC)
file(CREATE_LINK ${sleef} ${package}/_libraries/libsleef${CMAKE_SHARED_LIBRARY_SUFFIX} SYMBOLIC)
