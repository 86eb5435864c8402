#include "bench/peers/vela.h"

namespace tosafuzz::bench {

std::filesystem::path find_vela(const std::string& name) {
  const std::optional<std::filesystem::path> program = targets::find_program(name);
  if (!program) fail(kMissing, "{} is missing (see --vela)", name);
  return *program;
}

std::string VelaCommand::version() const {
  return driver_.release().version.empty() ? "unknown" : driver_.release().version;
}

targets::vela::Build VelaCommand::compile(ByteView model, std::string_view npu) {
  return driver_.compile(frontends::kTosa.matches(model) ? frontends::kTosa : frontends::kTflite, model,
                         {&npu_sim::npu_named(npu)}, std::chrono::minutes(10));
}

}  // namespace tosafuzz::bench
