# It shortens the build, but hides a missing #include, which scripts/lint then finds.
option(PYKER_PRECOMPILE "Compile the standard headers once for all files" OFF)
if(PYKER_PRECOMPILE)
  file(CONFIGURE OUTPUT standard_headers.cpp CONTENT "")
  add_library(standard_headers OBJECT ${PROJECT_BINARY_DIR}/standard_headers.cpp)
  target_precompile_headers(standard_headers PRIVATE <algorithm> <array> <atomic> <chrono> <cmath> <complex>
    <filesystem> <functional> <map> <memory> <mutex> <numeric> <optional> <ranges> <set> <span> <sstream> <string>
    <unordered_map> <variant> <vector> <absl/container/inlined_vector.h>)
  target_link_libraries(standard_headers PRIVATE abseil)
  target_compile_options(standard_headers PRIVATE -ffp-contract=off)
endif()

# Settings for all of pyker's own code.
function(pyker_configure target)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${target} PRIVATE PYKER_VERSION="${PROJECT_VERSION}")
  # Folded constants and launch formulas must round as Python does.
  target_compile_options(${target} PRIVATE -ffp-contract=off -Wall -Wextra -Wno-missing-field-initializers
                                           $<$<BOOL:${PYKER_WERROR}>:-Werror>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # GCC's optimiser gives these falsely, inside std::string and absl::InlinedVector.
    target_compile_options(${target} PRIVATE -Wno-array-bounds -Wno-restrict -Wno-stringop-overread
                                             -Wno-maybe-uninitialized)
  endif()
  target_link_libraries(${target} PRIVATE fmt::fmt)
  if(PYKER_PRECOMPILE)
    target_precompile_headers(${target} REUSE_FROM standard_headers)
    # They are compiled with -fPIC, and GCC does not use them under a program's -fPIE.
    get_target_property(type ${target} TYPE)
    if(type STREQUAL EXECUTABLE)
      set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
      target_compile_options(${target} PRIVATE -fPIC)
    endif()
  endif()
endfunction()

# Makes pyker_<folder> from the folder's sources. Further arguments go to target_link_libraries.
function(pyker_library folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
  # That is a program of its own.
  list(FILTER sources EXCLUDE REGEX "/cli/clang/[^/]+$")
  add_library(pyker_${folder} STATIC ${sources})
  pyker_configure(pyker_${folder})
  target_link_libraries(pyker_${folder} ${ARGN})
endfunction()

# Defines the function `name`, which `header` declares in the namespace of `folder`, to return the files' texts.
function(pyker_embed folder header name)
  add_custom_command(
    OUTPUT ${name}.cpp
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${name}.cpp -DHEADER=${header} -DFUNCTION=pyker::${folder}::${name}
            "-DSOURCES=${ARGN}" -P ${PROJECT_SOURCE_DIR}/cmake/EmbedTexts.cmake
    DEPENDS ${ARGN} cmake/EmbedTexts.cmake
    VERBATIM)
  target_sources(pyker_${folder} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
endfunction()
