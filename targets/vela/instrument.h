#pragma once

#include <optional>

#include "targets/evidence/code_trace.h"

// Instrumented builds of Vela. instrument.py does the building.
namespace tosafuzz::targets::vela {

struct InstrumentOptions {
  /// A release such as "5.2.0", or a folder with Vela's source.
  std::string origin;
  std::filesystem::path out;
  int jobs = 1;
  bool has_sanitizers = true;
};

/// Builds Vela in `out`, or carries on with the build that is there, and returns its program. Progress goes to standard
/// error. Throws kBadInput.
std::filesystem::path instrument(InstrumentOptions options);

struct InstrumentedBuild {
  SourceScope scope;
  std::filesystem::path ordinary;
};

/// Describes the build of instrument() that `program` belongs to, if any. Throws kBadInput if that build is unfinished.
std::optional<InstrumentedBuild> instrumented_build(const std::filesystem::path& program);

}  // namespace tosafuzz::targets::vela
