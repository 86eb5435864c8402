tosafuzz_library(triage
  SOURCES baseline.cpp bisect.cpp bug_report.cpp certainty.cpp compare.cpp confirmation.cpp diagnosis.cpp finding.cpp
          investigation.cpp invocations.cpp judge.cpp key.cpp notes.cpp operations.cpp outcome.cpp recognition.cpp
          reducer.cpp repeats.cpp shapes.cpp signature.cpp spectrum.cpp test_case.cpp trigger.cpp witnesses.cpp
          graphs/control_flow.cpp graphs/data.cpp graphs/dialect.cpp graphs/draft.cpp graphs/locate.cpp
          graphs/properties.cpp graphs/reducer.cpp graphs/refit.cpp graphs/replacements.cpp graphs/variations.cpp
          layers/comparison.cpp layers/dialect.cpp layers/dumps.cpp layers/reducer.cpp layers/roundings.cpp
          layers/variations.cpp
  USES targets)
target_link_libraries(tosafuzz_triage PUBLIC nlohmann_json::nlohmann_json)
tosafuzz_embed(triage witnesses.json witness_table.h kWitnessTable)
target_compile_definitions(tosafuzz_triage PRIVATE TOSAFUZZ_VERSION="${PROJECT_VERSION}")

tosafuzz_tests(triage SOURCES baseline_test.cpp finding_test.cpp identity_test.cpp layers_test.cpp locate_test.cpp reduce_test.cpp
                              triage_test.cpp variations_test.cpp witnesses_test.cpp)
