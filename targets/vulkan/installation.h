#pragma once

#include "targets/external_tool.h"

namespace tosafuzz::targets::vulkan {

/// The programs of Arm's ML SDK for Vulkan, and what its runner needs to find the emulation layer and a driver.
struct Installation {
  ExternalTool converter;
  std::filesystem::path dumper;
  std::filesystem::path runner;
  std::filesystem::path layers;
  std::map<std::string, std::string> environment;
  /// Set if the user has named Mesa's driver for the processor.
  bool is_in_software = false;
};

/// Takes the keys `path`, `timeout` and `driver`. Throws kBadInput, with advice, if a part is missing.
Installation take_installation(TargetKeys& keys);

}  // namespace tosafuzz::targets::vulkan
