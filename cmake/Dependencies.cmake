# Third-party libraries. All but SLEEF are compiled in, and the package has a copy of that.

find_package(Threads REQUIRED)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter OPTIONAL_COMPONENTS Development.Module)

function(require found debian_package)
  if(NOT ${found})
    message(FATAL_ERROR "pyker needs the development package ${debian_package}. On Debian or Ubuntu, "
                        "`scripts/setup --system-only` installs it with all the others.")
  endif()
endfunction()

find_package(nlohmann_json 3.10 QUIET)
require(nlohmann_json_FOUND nlohmann-json3-dev)
find_package(CLI11 2.1 QUIET)
require(CLI11_FOUND libcli11-dev)

find_path(XXHASH_INCLUDE_DIR xxhash.h)
require(XXHASH_INCLUDE_DIR libxxhash-dev)
add_library(xxhash INTERFACE)
target_include_directories(xxhash SYSTEM INTERFACE ${XXHASH_INCLUDE_DIR})
target_compile_definitions(xxhash INTERFACE XXH_INLINE_ALL)

find_path(OPENCL_INCLUDE_DIR CL/cl.h)
require(OPENCL_INCLUDE_DIR opencl-c-headers)
add_library(opencl_headers INTERFACE)
target_include_directories(opencl_headers SYSTEM INTERFACE ${OPENCL_INCLUDE_DIR})
target_compile_definitions(opencl_headers INTERFACE CL_TARGET_OPENCL_VERSION=120)

# It only writes kernels, so optimising its 30,000 lines would cost minutes for nothing.
find_path(VKFFT_INCLUDE_DIR vkFFT.h)
require(VKFFT_INCLUDE_DIR libvkfft-dev)
set_source_files_properties(runtime/opencl/libraries/vkfft.cpp PROPERTIES
  COMPILE_OPTIONS "-O0;-idirafter${VKFFT_INCLUDE_DIR}" SKIP_PRECOMPILE_HEADERS ON)

find_path(RANDOM123_INCLUDE_DIR Random123/philox.h)
require(RANDOM123_INCLUDE_DIR librandom123-dev)
add_library(random123 INTERFACE)
target_include_directories(random123 SYSTEM INTERFACE ${RANDOM123_INCLUDE_DIR})

# Only its InlinedVector is used, which is all in headers.
find_path(ABSEIL_INCLUDE_DIR absl/container/inlined_vector.h)
require(ABSEIL_INCLUDE_DIR libabsl-dev)
add_library(abseil INTERFACE)
target_include_directories(abseil SYSTEM INTERFACE ${ABSEIL_INCLUDE_DIR})

# Only its thread pool is used.
find_path(EIGEN_INCLUDE_DIR unsupported/Eigen/CXX11/ThreadPool PATH_SUFFIXES eigen3)
require(EIGEN_INCLUDE_DIR libeigen3-dev)
add_library(eigen INTERFACE)
target_include_directories(eigen SYSTEM INTERFACE ${EIGEN_INCLUDE_DIR})

if(PYKER_PYTHON)
  find_library(SLEEF_LIBRARY sleef)
  require(SLEEF_LIBRARY libsleef-dev)
endif()

# Distributions ship fmt as a shared library, and its header-only mode adds seconds to every file.
# So its out-of-line part is compiled once, here, and pyker's files include only <fmt/core.h>.
find_path(FMT_INCLUDE_DIR fmt/format-inl.h)
require(FMT_INCLUDE_DIR libfmt-dev)
add_library(fmt STATIC ${CMAKE_CURRENT_LIST_DIR}/fmt_library.cpp)
target_include_directories(fmt SYSTEM PUBLIC ${FMT_INCLUDE_DIR})
add_library(fmt::fmt ALIAS fmt)

include(${CMAKE_CURRENT_LIST_DIR}/TreeSitter.cmake)
