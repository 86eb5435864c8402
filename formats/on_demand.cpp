#include "formats/on_demand.h"

#include <dlfcn.h>

#include "formats/error.h"

namespace tosafuzz::formats {

void* function_in(const char* library, const char* name) {
  void* const handle = dlopen(library, RTLD_NOW);
  void* const function = handle != nullptr ? dlsym(handle, name) : nullptr;
  if (function == nullptr) fail(ErrorKind::kBadInput, "cannot load {}: {}", library, dlerror());
  return function;
}

}  // namespace tosafuzz::formats
