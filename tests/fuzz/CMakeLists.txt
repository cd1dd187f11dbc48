# The fuzzers, which scripts/fuzz builds and runs. Other builds only compile them, to keep them in step.
option(PYKER_FUZZ "Build the fuzzers, with Clang" OFF)

if(NOT PYKER_FUZZ)
  add_library(fuzz_targets OBJECT frontend.cpp manifest.cpp mutate_python.cpp)
  pyker_configure(fuzz_targets)
  return()
endif()

add_executable(fuzz_frontend frontend.cpp mutate_python.cpp)
target_link_libraries(fuzz_frontend PRIVATE pyker_cli)
add_executable(fuzz_manifest manifest.cpp)
target_link_libraries(fuzz_manifest PRIVATE pyker_abi)

set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
foreach(target fuzz_frontend fuzz_manifest)
  pyker_configure(${target})
  target_link_options(${target} PRIVATE ${sanitizers} -fsanitize=fuzzer)
endforeach()

# The runtime is linked but never runs, so it is left unoptimised and unwatched.
foreach(target fuzz_frontend fuzz_manifest pyker_abi pyker_ir pyker_frontend pyker_codegen pyker_compiler
               pyker_aot pyker_cli)
  target_compile_options(${target} PRIVATE -O1 -g1 ${sanitizers} -fsanitize=fuzzer-no-link)
  target_compile_definitions(${target} PRIVATE _GLIBCXX_ASSERTIONS)
endforeach()
target_compile_options(tree_sitter PRIVATE -O1 -g1 -fsanitize=address)
target_compile_options(fmt PRIVATE -O1)
