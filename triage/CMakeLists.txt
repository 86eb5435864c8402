tosafuzz_library(triage SOURCES compare.cpp finding.cpp judge.cpp outcome.cpp USES targets)
target_link_libraries(tosafuzz_triage PUBLIC nlohmann_json::nlohmann_json)

tosafuzz_tests(triage SOURCES triage_test.cpp)
