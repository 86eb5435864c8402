tosafuzz_library(containers
  SOURCES container.cpp npz.cpp tflite.cpp
  USES frontends isa)
