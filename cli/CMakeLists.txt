tosafuzz_library(cli SOURCES arguments.cpp campaigns.cpp graphs.cpp report.cpp streams.cpp USES fuzz)

add_executable(tosafuzz main.cpp)
target_link_libraries(tosafuzz PRIVATE tosafuzz_cli)
target_compile_definitions(tosafuzz PRIVATE TOSAFUZZ_VERSION="${PROJECT_VERSION}")
