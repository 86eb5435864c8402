#pragma once

// What a fork server and tosafuzz agree on. A request is a folder's path, padded with zeros to PATH_MAX bytes, with the
// descriptors of the run's socket and log. An answer is a process id in 8 bytes.
namespace tosafuzz::targets {

/// The input file of every run, in that run's folder.
inline constexpr const char* kServedInput = "test.mlir";

}  // namespace tosafuzz::targets
