tosafuzz_library(isa
  SOURCES commands.cpp compiled_model.cpp npu.cpp payload.cpp u55_disassembler.cpp u55_weights.cpp weight_codec.cpp
  USES formats)

tosafuzz_tests(isa SOURCES containers_test.cpp weights_test.cpp)
