tosafuzz_library(tosa
  SOURCES attributes.cpp case.cpp graph.cpp operators.cpp rules.cpp shape_rules.cpp tensor.cpp tensor_file.cpp
          text_parser.cpp text_printer.cpp types.cpp verifier.cpp window.cpp
          serializer/converters.cpp serializer/reader.cpp serializer/writer.cpp
  USES formats
  PRIVATE nlohmann_json::nlohmann_json)
tosafuzz_schema(tosa serializer/tosa.fbs)

tosafuzz_tests(tosa SOURCES case_test.cpp converters_test.cpp serializer_test.cpp text_test.cpp PRIVATE flatbuffers::flatbuffers)
