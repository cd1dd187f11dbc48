# cmake -S samples/c -B out/c -Dpyker_DIR="$(python -c 'import pyker; print(pyker.get_cmake_dir())')"
# cmake --build out/c && out/c/heat out/c/heat_cl
cmake_minimum_required(VERSION 3.22)
project(heat LANGUAGES C)

find_package(pyker REQUIRED)
find_program(PYKER_COMMAND pyker REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/heat_cl)
add_custom_command(
  OUTPUT ${package}/heat_cl.c ${package}/heat_cl.h
  COMMAND ${PYKER_COMMAND} compile ${CMAKE_CURRENT_SOURCE_DIR}/heat.py --emit c -o ${package}
  DEPENDS heat.py
  VERBATIM)

add_executable(heat main.c ${package}/heat_cl.c)
target_compile_features(heat PRIVATE c_std_99)
target_include_directories(heat PRIVATE ${package})
target_link_libraries(heat PRIVATE pyker::pyker)
