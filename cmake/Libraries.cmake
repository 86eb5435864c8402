# Helpers that declare a folder's library, schema and tests.

# tosafuzz_library(NAME SOURCES file... [USES library...] [PRIVATE package...])
#
# The repository root is on nobody's include path. Each library exports a link to its own folder instead, so a header
# can be included only by those who name its library under USES, directly or through another.
function(tosafuzz_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES;PRIVATE")
  cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE folder)
  set(root ${PROJECT_BINARY_DIR}/layers/${name})
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${root}/${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${folder} SYMBOLIC)

  list(TRANSFORM arg_USES PREPEND tosafuzz_)
  add_library(tosafuzz_${name} STATIC ${arg_SOURCES})
  target_include_directories(tosafuzz_${name} PUBLIC ${root})
  target_link_libraries(tosafuzz_${name} PUBLIC ${arg_USES} PRIVATE ${arg_PRIVATE})
endfunction()

# tosafuzz_schema(NAME FILE): generates FILE's header, for the sources of library NAME alone.
function(tosafuzz_schema name schema)
  cmake_path(GET schema STEM stem)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/generated)
  add_custom_command(
    OUTPUT ${folder}/${stem}_generated.h
    COMMAND ${TOSAFUZZ_FLATC} --cpp --scoped-enums --no-warnings -o ${folder} ${CMAKE_CURRENT_SOURCE_DIR}/${schema}
    DEPENDS ${schema}
    VERBATIM)
  target_sources(tosafuzz_${name} PRIVATE ${folder}/${stem}_generated.h)
  target_include_directories(tosafuzz_${name} SYSTEM PRIVATE ${folder})
  target_link_libraries(tosafuzz_${name} PRIVATE flatbuffers::flatbuffers)
endfunction()

# tosafuzz_embed(NAME FILE HEADER CONSTANT): generates a header in which CONSTANT is FILE's text, for library NAME alone.
function(tosafuzz_embed name file header constant)
  file(READ ${file} text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/generated)
  file(CONFIGURE OUTPUT ${folder}/${header} @ONLY
       CONTENT "#pragma once\ninline constexpr const char* @constant@ = R\"embedded(@text@)embedded\";\n")
  target_include_directories(tosafuzz_${name} SYSTEM PRIVATE ${folder})
endfunction()

# tosafuzz_tests(NAME SOURCES file... [PRIVATE package...]): one GoogleTest program for library NAME.
function(tosafuzz_tests name)
  if(NOT TOSAFUZZ_TESTS)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PRIVATE")
  list(TRANSFORM arg_SOURCES PREPEND tests/)
  add_executable(${name}_tests ${arg_SOURCES})
  set_target_properties(${name}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  # Test bodies cost far more to optimise than to run.
  target_compile_options(${name}_tests PRIVATE -O0)
  target_link_libraries(${name}_tests PRIVATE tosafuzz_${name} tosafuzz_testing GTest::gmock_main ${arg_PRIVATE})
  gtest_discover_tests(${name}_tests TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES TIMEOUT 900)
endfunction()

# tosafuzz_pytest(NAME PATH [VARIABLE=value...]): the test peers.NAME, which needs the peers.
function(tosafuzz_pytest name path)
  add_test(NAME peers.${name} COMMAND ${PROJECT_SOURCE_DIR}/testing/peers/run ${path})
  # pytest's last line begins with the failures, so the expression matches only if there are none.
  set_tests_properties(peers.${name} PROPERTIES
    LABELS peers TIMEOUT 1500 SKIP_RETURN_CODE 77 SKIP_REGULAR_EXPRESSION "\n[0-9]+ passed, [0-9]+ skipped"
    ENVIRONMENT "TOSAFUZZ_PROGRAM=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tosafuzz;${ARGN}")
endfunction()

# tosafuzz_install_licences(DESTINATION folder [COMPONENT name]): the notices of the libraries that are compiled in or
# that a wheel carries, if they came as Debian packages.
function(tosafuzz_install_licences)
  foreach(package libcereal-dev libcli11-dev libflatbuffers-dev libfmt-dev libhwy-dev libjs-chart.js libxxhash-dev
                  libzip-dev libbenchmark-dev nlohmann-json3-dev)
    install(FILES /usr/share/doc/${package}/copyright ${ARGN} RENAME ${package} OPTIONAL)
  endforeach()
endfunction()
