tosafuzz_library(api SOURCES case.cpp simulate.cpp USES triage)
target_compile_definitions(tosafuzz_api PRIVATE TOSAFUZZ_VERSION="${PROJECT_VERSION}")

# The objects of these two are linked whole, since they define what the public headers declare.
add_library(tosafuzz_shared SHARED $<TARGET_OBJECTS:tosafuzz_api> $<TARGET_OBJECTS:tosafuzz_frontends>)
target_link_libraries(tosafuzz_shared PRIVATE tosafuzz_api)
target_include_directories(tosafuzz_shared PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                  $<INSTALL_INTERFACE:include>)
target_compile_features(tosafuzz_shared INTERFACE cxx_std_20)
target_link_options(tosafuzz_shared PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                                            LINKER:--gc-sections)
# Sources keep compiling from one release to the next, but a program must be built again.
set_target_properties(tosafuzz_shared PROPERTIES
  LINKER_LANGUAGE CXX LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  OUTPUT_NAME tosafuzz EXPORT_NAME tosafuzz SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  VERSION ${PROJECT_VERSION})
add_library(tosafuzz::tosafuzz ALIAS tosafuzz_shared)

tosafuzz_tests(api SOURCES api_test.cpp)
