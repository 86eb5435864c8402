tosafuzz_library(isa
  SOURCES codes.cpp commands.cpp disassembler.cpp npu.cpp payload.cpp rules.cpp
          u55_shram.cpp u55_weights.cpp u85_weights.cpp weight_codec.cpp weight_slots.cpp
  USES formats)

tosafuzz_tests(isa SOURCES containers_test.cpp weights_test.cpp PRIVATE tosafuzz_containers)
