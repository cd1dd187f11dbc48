cmake_minimum_required(VERSION 3.22)

file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" pyker_version "${version_line}")
project(pyker VERSION ${pyker_version} LANGUAGES C CXX)

option(PYKER_TESTS "Build the C++ tests" OFF)
option(PYKER_PYTHON "Build the Python extension" ON)
option(PYKER_WERROR "Treat warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_C_COMPILER_LAUNCHER ${CCACHE})
  # Without these settings, ccache keeps nothing that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
endif()

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

# One library a folder. Each links only what it may use.
pyker_library(support PUBLIC abseil PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
pyker_library(abi PUBLIC pyker_support PRIVATE nlohmann_json::nlohmann_json)
pyker_library(ir PUBLIC pyker_abi)
pyker_library(frontend PUBLIC pyker_ir PRIVATE tree_sitter)
pyker_library(codegen PUBLIC pyker_ir)
pyker_library(compiler PUBLIC pyker_frontend pyker_codegen)
pyker_library(runtime PUBLIC pyker_abi opencl_headers PRIVATE eigen xxhash Threads::Threads)
pyker_library(jit PUBLIC pyker_compiler pyker_runtime)
pyker_library(array PUBLIC pyker_jit)
pyker_library(aot PUBLIC pyker_compiler pyker_runtime PRIVATE xxhash)
pyker_library(cli PUBLIC pyker_aot PRIVATE CLI11::CLI11)

# The kernel-language code goes into the compiler as text. Philox is a module, and the rest share one namespace.
# The files whose names start with an underscore are for CPython alone.
set(philox ${PROJECT_SOURCE_DIR}/frontend/prelude/philox.py)
file(GLOB_RECURSE prelude CONFIGURE_DEPENDS frontend/prelude/*.py)
list(FILTER prelude EXCLUDE REGEX "/(_[^/]*|philox)\\.py$")
pyker_embed(frontend frontend/lower/builtins/prelude.h prelude_texts ${prelude})
pyker_embed(frontend frontend/lower/builtins/prelude.h philox_texts ${philox})
file(GLOB_RECURSE templates CONFIGURE_DEPENDS codegen/opencl/*.cl)
pyker_embed(codegen codegen/opencl/helpers.h template_texts ${templates})

add_subdirectory(capi)
if(PYKER_PYTHON)
  add_subdirectory(python)
  add_subdirectory(cli/clang)
endif()
if(PYKER_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if((PYKER_TESTS OR PYKER_FUZZ) AND NOT WIN32)
  add_subdirectory(tests/fuzz)
endif()
