tosafuzz_library(containers
  SOURCES container.cpp delegate.cpp npz.cpp pte.cpp tflite.cpp torch_kernels.cpp
  USES frontends isa)
tosafuzz_schema(containers pte.fbs)
