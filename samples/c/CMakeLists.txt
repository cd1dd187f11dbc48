# cmake -S samples/c -B out/c -Dpyker_DIR="$(python -c 'import pyker; print(pyker.get_cmake_dir())')"
# cmake --build out/c && out/c/heat out/c/heat_cl
cmake_minimum_required(VERSION 3.22)
project(heat LANGUAGES C)

find_package(pyker REQUIRED)

add_executable(heat main.c)
target_compile_features(heat PRIVATE c_std_99)
pyker_compile(heat heat.py)
