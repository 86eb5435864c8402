tosafuzz_library(formats
  SOURCES array.cpp c_array.cpp earlier.cpp encoding.cpp error.cpp file.cpp flexbuffer.cpp json.cpp labels.cpp limits.cpp
          npy.cpp on_demand.cpp paths.cpp pickle.cpp stream.cpp tflite.cpp workplace.cpp zip.cpp
  PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
# libzip is loaded on demand.
target_include_directories(tosafuzz_formats SYSTEM PRIVATE ${libzip_INCLUDE_DIRS})
target_compile_definitions(tosafuzz_formats PRIVATE TOSAFUZZ_LIBZIP="${libzip_soname}")
target_link_libraries(tosafuzz_formats PUBLIC fmt::fmt)
target_include_directories(tosafuzz_formats PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_include_directories(tosafuzz_formats SYSTEM PUBLIC ${TOSAFUZZ_CEREAL})
tosafuzz_schema(formats tflite.fbs)

tosafuzz_tests(formats SOURCES archive_test.cpp c_array_test.cpp file_test.cpp labels_test.cpp limits_test.cpp npy_test.cpp tflite_test.cpp)
