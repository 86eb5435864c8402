# Language level, warnings and instrumentation, for everything in the project.

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# The same objects go into the program, the shared library and the Python module.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-fno-semantic-interposition -fvisibility-inlines-hidden)

# Sources are compiled in batches, since most of the time goes to the same library headers. So two files of one library
# cannot use one private name for different things.
option(CMAKE_UNITY_BUILD "Compile several sources at once" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 10 CACHE STRING "How many")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_SANITIZE "-O1 -g1")
set(CMAKE_CXX_FLAGS_EMULATED "-O1")

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -Wno-sign-compare)
# Or a change to one function would move the loops of others, and their times with them.
add_compile_options(-falign-functions=64)
# A fused multiply-add would give other floats on other processors.
add_compile_options(-ffp-contract=off)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # Let -O2 vectorise loops of unknown length. The two warnings misfire inside libstdc++ 12 (GCC bugs 105329, 80635).
  add_compile_options(-fvect-cost-model=dynamic -Wno-restrict -Wno-maybe-uninitialized)
else()
  # Clang reports a deprecation within libstdc++ 12's stable_sort.
  add_compile_options(-Wno-deprecated-declarations)
endif()
if(TOSAFUZZ_WERROR)
  add_compile_options(-Werror)
endif()

if(TOSAFUZZ_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS TOSAFUZZ_SANITIZE)
  add_link_options(-fsanitize=address,undefined)
endif()
if(TOSAFUZZ_LIBFUZZER)
  add_compile_options(-fsanitize=fuzzer-no-link)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()
