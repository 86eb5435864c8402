tosafuzz_library(oracle
  SOURCES oracle.cpp strided.cpp
          plain/elementwise.cpp plain/layout.cpp plain/reduction.cpp plain/scaling.cpp plain/windows.cpp
          vector/elementwise.cpp vector/lane_loops.cpp vector/windows.cpp
  USES tosa kernels)
