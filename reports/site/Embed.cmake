# Joins this folder's files and Chart.js into the header site.h, so that tosafuzz needs no file beside it.

# embed(VARIABLE file...) sets VARIABLE to the files' joined text, and reconfigures when one of them changes.
function(embed variable)
  set(whole "")
  foreach(file ${ARGN})
    cmake_path(ABSOLUTE_PATH file BASE_DIRECTORY ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${file} text)
    string(APPEND whole "${text}")
  endforeach()
  set(${variable} "${whole}" PARENT_SCOPE)
endfunction()

embed(chart_js ${TOSAFUZZ_CHART_JS})
embed(style style.css)
embed(scripts elements.js charts.js graph.js values.js findings.js coverage.js runs.js benchmarks.js builds.js
      profile.js conformance.js main.js)
embed(page page.html)
string(CONFIGURE "${page}" page @ONLY)
configure_file(${CMAKE_CURRENT_LIST_DIR}/site.h.in generated/site.h @ONLY)
set_source_files_properties(page.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "-isystem;${CMAKE_CURRENT_BINARY_DIR}/generated")
