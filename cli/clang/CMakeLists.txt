# pyker-clang, for `pyker import` and `pyker compile --check`. It is left out where Clang is not found.

set(PYKER_CLANG_ROOT "" CACHE PATH "The prefix of the Clang to use; by default the newest that is installed")

# Clang's CMake package is not used: Debian's refuses to load unless every one of LLVM's tools is installed.
set(roots ${PYKER_CLANG_ROOT})
if(NOT roots)
  file(GLOB roots /usr/lib/llvm-*)
  list(SORT roots COMPARE NATURAL ORDER DESCENDING)
  list(APPEND roots ${CMAKE_PREFIX_PATH} /usr/local /usr)
endif()
foreach(candidate IN LISTS roots)
  file(GLOB clang_library ${candidate}/lib/libclang-cpp.so ${candidate}/lib64/libclang-cpp.so)
  file(GLOB llvm_library ${candidate}/lib/libLLVM.so ${candidate}/lib64/libLLVM.so)
  set(config ${candidate}/include/llvm/Config/llvm-config.h)
  if(clang_library AND llvm_library AND EXISTS ${config} AND EXISTS ${candidate}/include/clang/Tooling/Tooling.h)
    file(STRINGS ${config} major REGEX "define LLVM_VERSION_MAJOR")
    string(REGEX MATCH "[0-9]+" major "${major}")
    file(GLOB base_header ${candidate}/lib*/clang/${major}*/include/opencl-c-base.h)
    # Clang's C++ interface changes, and a part that is optional must not break the build.
    if(base_header AND major GREATER_EQUAL 14 AND major LESS_EQUAL 22)
      set(root ${candidate})
      break()
    endif()
  endif()
endforeach()
if(NOT root)
  if(PYKER_CLANG_ROOT)
    message(FATAL_ERROR "${PYKER_CLANG_ROOT} does not hold the development files of Clang 14 to 22")
  endif()
  message(STATUS "Clang 14 to 22 was not found, so `pyker import` and `pyker compile --check` are left out")
  return()
endif()
list(GET clang_library 0 clang_library)
list(GET llvm_library 0 llvm_library)
list(GET base_header 0 base_header)
cmake_path(GET base_header PARENT_PATH clang_headers)

add_executable(pyker-clang main.cpp obstacles.cpp parse.cpp python_module.cpp python_names.cpp ../../aot/python_text.cpp)
pyker_configure(pyker-clang)
target_include_directories(pyker-clang SYSTEM PRIVATE ${root}/include)
target_link_libraries(pyker-clang PRIVATE pyker_frontend ${clang_library} ${llvm_library})
# The work is done in Clang's library, and some builds of it have no RTTI.
set_source_files_properties(parse.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS "-O0;-fno-rtti"
                                                 COMPILE_DEFINITIONS PYKER_CLANG_HEADERS="${clang_headers}")
# Beside the extension, where cli/clang_program.cpp looks for it.
set_target_properties(pyker-clang PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python/pyker
                                             INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS pyker-clang RUNTIME DESTINATION pyker)
