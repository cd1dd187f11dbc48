set(PYKER_GOOGLETEST_SOURCE "" CACHE PATH "GoogleTest's sources, for a system that has no build of it")
if(PYKER_GOOGLETEST_SOURCE)
  set(BUILD_GMOCK OFF CACHE BOOL "")
  set(INSTALL_GTEST OFF CACHE BOOL "")
  add_subdirectory(${PYKER_GOOGLETEST_SOURCE} googletest EXCLUDE_FROM_ALL)
else()
  find_package(GTest REQUIRED)
endif()

# One test program a folder, linked with that folder's library.
foreach(folder support abi ir frontend codegen compiler runtime jit array aot cli)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/programs/[^/]+$")
  # An emulator has no device.
  if(CMAKE_CROSSCOMPILING)
    list(FILTER sources EXCLUDE REGEX "/runtime/(backend|launch|memory|launch/staging)_test.cpp$")
  endif()
  if(sources)
    add_executable(${folder}_tests ${sources})
    pyker_configure(${folder}_tests)
    target_link_libraries(${folder}_tests PRIVATE pyker_${folder} GTest::gtest_main)
    add_test(NAME ${folder} COMMAND ${folder}_tests)
  endif()
endforeach()

target_compile_definitions(compiler_tests PRIVATE PYKER_SOURCE="${PROJECT_SOURCE_DIR}")

if(NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(capi)
endif()

add_executable(library_tests capi/without_device/library.cpp)
pyker_configure(library_tests)
target_compile_definitions(library_tests PRIVATE PYKER_STORED_PACKAGE="${CMAKE_CURRENT_SOURCE_DIR}/cli/stored_v1")
target_link_libraries(library_tests PRIVATE pyker::pyker pyker_runtime GTest::gtest_main)
# Beside the library, where Windows looks for it.
set_target_properties(library_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/capi)
add_test(NAME library COMMAND library_tests)

# Programs that the tests run.
add_executable(echo_all support/programs/echo_all.cpp)
pyker_configure(echo_all)
add_dependencies(support_tests echo_all)

add_executable(dump_syntax frontend/programs/dump_syntax.cpp)
pyker_configure(dump_syntax)
target_link_libraries(dump_syntax PRIVATE pyker_frontend)
