# libpyker, its header and its CMake package.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(pyker SHARED ${sources})
add_library(pyker::pyker ALIAS pyker)
pyker_configure(pyker)
target_include_directories(pyker PRIVATE include)
target_link_libraries(pyker PRIVATE pyker_runtime Threads::Threads)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# Apple's linker has no such scripts, and goes by the visibility of PYKER_API.
if(NOT APPLE)
  target_link_options(pyker PRIVATE LINKER:--version-script=${exports},--no-undefined)
endif()
set_target_properties(pyker PROPERTIES
  SOVERSION 1
  LINK_DEPENDS ${exports}
  INTERFACE_INCLUDE_DIRECTORIES $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

if(PYKER_PYTHON)
  # Inside the Python package, where pyker.get_cmake_dir() looks. A wheel can hold no links.
  set(include_folder pyker/_capi/include)
  set(library_folder pyker/_capi/lib)
  set(dll_folder ${library_folder})
  set(links NAMELINK_SKIP)
  set(built_package ${PROJECT_BINARY_DIR}/python/${library_folder}/cmake/pyker)
else()
  set(include_folder ${CMAKE_INSTALL_INCLUDEDIR})
  set(library_folder ${CMAKE_INSTALL_LIBDIR})
  set(dll_folder ${CMAKE_INSTALL_BINDIR})
  set(built_package ${CMAKE_CURRENT_BINARY_DIR})
endif()

install(TARGETS pyker EXPORT pyker
  LIBRARY DESTINATION ${library_folder} ${links}
  ARCHIVE DESTINATION ${library_folder}
  RUNTIME DESTINATION ${dll_folder}
  INCLUDES DESTINATION ${include_folder})
install(FILES include/pyker.h DESTINATION ${include_folder})

install(EXPORT pyker NAMESPACE pyker:: FILE pykerTargets.cmake DESTINATION ${library_folder}/cmake/pyker)
export(EXPORT pyker NAMESPACE pyker:: FILE ${built_package}/pykerTargets.cmake)
configure_file(pykerConfig.cmake ${built_package}/pykerConfig.cmake COPYONLY)
write_basic_package_version_file(${built_package}/pykerConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES pykerConfig.cmake ${built_package}/pykerConfigVersion.cmake DESTINATION ${library_folder}/cmake/pyker)
