tosafuzz_library(triage
  SOURCES bug_report.cpp certainty.cpp compare.cpp draft.cpp finding.cpp investigation.cpp judge.cpp key.cpp locate.cpp
          notes.cpp outcome.cpp reduce/runner.cpp recognition.cpp spread.cpp trigger.cpp witnesses.cpp
          layers/comparison.cpp layers/inquiry.cpp layers/reducer.cpp layers/roundings.cpp
          reduce/data.cpp reduce/reducer.cpp reduce/refit.cpp reduce/replacements.cpp reduce/properties.cpp
  USES targets)
target_link_libraries(tosafuzz_triage PUBLIC nlohmann_json::nlohmann_json)
tosafuzz_embed(triage witnesses.json witness_table.h kWitnessTable)
target_compile_definitions(tosafuzz_triage PRIVATE TOSAFUZZ_VERSION="${PROJECT_VERSION}")

tosafuzz_tests(triage SOURCES finding_test.cpp layers_test.cpp locate_test.cpp reduce_test.cpp triage_test.cpp
                              witnesses_test.cpp)
