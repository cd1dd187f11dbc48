find_package(GTest REQUIRED)

# One test program a folder, linked with that folder's library.
foreach(folder abi ir frontend codegen runtime jit array cli)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(sources)
    add_executable(${folder}_tests ${sources})
    pyker_configure(${folder}_tests)
    target_link_libraries(${folder}_tests PRIVATE pyker_${folder} GTest::gtest_main)
    add_test(NAME ${folder} COMMAND ${folder}_tests)
  endif()
endforeach()

# Programs that the Python tests run.
add_executable(dump_syntax frontend/programs/dump_syntax.cpp)
pyker_configure(dump_syntax)
target_link_libraries(dump_syntax PRIVATE pyker_frontend)
