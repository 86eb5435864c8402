#pragma once

#include "bench/round.h"
#include "targets/vela/driver.h"

namespace tosafuzz::bench {

/// Throws kMissing.
std::filesystem::path find_vela(const std::string& name);

/// One release's command, with its default options.
class VelaCommand {
 public:
  /// Throws kMissing.
  explicit VelaCommand(const std::string& name) : driver_(find_vela(name), {}, /*command_only=*/true) {}

  std::string version() const;
  targets::vela::Build compile(ByteView model, std::string_view npu);

 private:
  targets::vela::Driver driver_;
};

}  // namespace tosafuzz::bench
