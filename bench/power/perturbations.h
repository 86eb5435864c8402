#pragma once

#include <span>
#include <string_view>

#include "formats/bytes.h"

namespace tosafuzz::bench {

class Moment;

/// A mistake that the emitter of a U55 or U65 stream could make. It is shown each operation in turn.
struct Perturbation {
  std::string_view name;
  bool (*applies)(const Moment& moment);
  void (*apply)(Moment& moment);
};

std::span<const Perturbation> perturbations();

/// Of a driver payload.
Bytes perturb(const Perturbation& perturbation, ByteView payload);

}  // namespace tosafuzz::bench
