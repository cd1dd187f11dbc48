# These use the shared library as a user would. The compiler is there to write their package.
find_library(OPENCL_LIBRARY OpenCL REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(capi_tests ${sources})
pyker_configure(capi_tests)
target_link_libraries(capi_tests PRIVATE pyker::pyker pyker_cli GTest::gtest_main ${OPENCL_LIBRARY})
add_test(NAME capi COMMAND capi_tests)
