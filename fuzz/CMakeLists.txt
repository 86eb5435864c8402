find_library(TOSAFUZZ_XXHASH xxhash REQUIRED)
tosafuzz_library(fuzz SOURCES campaign.cpp replay.cpp summary.cpp USES triage PRIVATE ${TOSAFUZZ_XXHASH})
