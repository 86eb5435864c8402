tosafuzz_library(isa
  SOURCES codes.cpp commands.cpp compiled_model.cpp disassembler.cpp npu.cpp payload.cpp raw_model.cpp rules.cpp
          u55_shram.cpp u55_weights.cpp u85_weights.cpp weight_codec.cpp weight_slots.cpp
  USES formats)

tosafuzz_tests(isa SOURCES containers_test.cpp weights_test.cpp)
