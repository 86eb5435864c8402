tosafuzz_library(tosa
  SOURCES attributes.cpp floats.cpp graph.cpp open_shapes.cpp operators.cpp profiles.cpp rules.cpp shape_operators.cpp
          shape_rules.cpp verifier.cpp
          case.cpp description.cpp invocations.cpp samples.cpp tensor.cpp tensor_file.cpp text_parser.cpp
          text_printer.cpp
          mlir/installed.cpp mlir/printer.cpp mlir/reader.cpp mlir/scanner.cpp mlir/syntax.cpp mlir/values.cpp
          size.cpp storage.cpp types.cpp window.cpp
          serializer/constants.cpp serializer/converters.cpp serializer/detection.cpp serializer/downgrade.cpp
          serializer/extent.cpp serializer/json_form.cpp serializer/layouts.cpp serializer/reader.cpp
          serializer/stored_operator.cpp serializer/upgrade.cpp serializer/writer.cpp
  USES formats
  PRIVATE nlohmann_json::nlohmann_json)
tosafuzz_schema(tosa serializer/tosa.fbs)

tosafuzz_tests(tosa
  SOURCES case_test.cpp converters_test.cpp layouts_test.cpp manual_test.cpp mlir_test.cpp serializer_test.cpp
          size_test.cpp text_test.cpp
  PRIVATE flatbuffers::flatbuffers)
