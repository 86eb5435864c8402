add_subdirectory(isa)
add_subdirectory(containers)
add_subdirectory(timing)

tosafuzz_library(npu_sim
  SOURCES bands.cpp blocks.cpp bulk.cpp byte_filter.cpp byte_set.cpp cache.cpp engine.cpp evidence.cpp feature_map.cpp
          image.cpp machine.cpp memory.cpp modes.cpp pipeline.cpp placement.cpp simulator.cpp streams.cpp strips.cpp
          variation.cpp watcher.cpp window.cpp
          u55/conditions.cpp u55/dma.cpp u55/elementwise.cpp u55/engine.cpp u55/layout.cpp u55/operation.cpp
          u55/output_stage.cpp u55/parameters.cpp u55/scaling.cpp u55/sigmoid.cpp u55/windows.cpp
          u85/accumulators.cpp u85/chain.cpp u85/conditions.cpp u85/dma.cpp u85/elementwise.cpp u85/engine.cpp
          u85/operation.cpp u85/output_stage.cpp u85/resize.cpp u85/restrictions.cpp u85/weights.cpp
  USES isa kernels)
# Highway has these include themselves once for each instruction set.
set_source_files_properties(bulk.cpp strips.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

tosafuzz_tests(npu_sim
  SOURCES bulk_test.cpp device_test.cpp hazards_test.cpp published_test.cpp stream_test.cpp
          u55_test.cpp u85_elementwise_test.cpp u85_limits_test.cpp u85_movement_test.cpp u85_output_test.cpp
          u85_window_test.cpp
  PRIVATE tosafuzz_containers)

# clang-tidy looks for its settings beside the batch that it reads.
configure_file(u85/.clang-tidy CMakeFiles/tosafuzz_npu_sim.dir/.clang-tidy COPYONLY)
