#include "targets/runtime/inputs.h"

#include <algorithm>

#include "generators/data.h"
#include "npu_sim/isa/codes.h"
#include "npu_sim/isa/commands.h"
#include "npu_sim/isa/payload.h"

namespace tosafuzz::targets {
namespace {

tosa::TensorType type_for(const npu_sim::ArenaTensor& tensor) {
  using enum tosa::DType;
  const formats::NumberType stored{tensor.type.kind == 'u' ? 'i' : tensor.type.kind, tensor.type.size};
  for (const tosa::DType dtype : {kBool, kInt8, kInt16, kInt32, kInt64, kFp16, kFp32}) {
    if (info(dtype).storage == stored) return {dtype, tensor.shape};
  }
  unsupported(fmt::format("an input of {}", name_of(tensor.type)));
}

bool reads_unsigned_data(const npu_sim::CompiledModel& model) {
  const auto commands =
      attempt([&] { return npu_sim::decode_commands(npu_sim::parse_payload(model.payload).commands); });
  return commands && std::ranges::any_of(*commands, [](const npu_sim::Command& command) {
           const npu_sim::Code code{command.code};
           return (code == npu_sim::kIfm.precision || code == npu_sim::kIfm2.precision) &&
                  npu_sim::field::kSigned.get(command.parameter) == 0;
         });
}

tosa::Sign sign_of_input(const npu_sim::Executable& executable, size_t index) {
  using enum tosa::Sign;
  const bool is_unsigned = executable.inputs[index].type.kind == 'u';
  if (executable.has_signs) return is_unsigned ? kUnsigned : kSigned;
  return is_unsigned || std::ranges::any_of(executable.npu_models, reads_unsigned_data) ? kEither : kSigned;
}

}  // namespace

tosa::InputForm form_of_input(const npu_sim::Executable& executable, size_t index) {
  // Vela's raw output pads every shape to one rank.
  const bool has_own_ranks = executable.has_names || executable.has_signs;
  const npu_sim::ArenaTensor& input = executable.inputs[index];
  return {type_for(input), sign_of_input(executable, index), input.quantization, !has_own_ranks};
}

Bytes convert_input(const npu_sim::Executable& executable, size_t index, formats::Array array) {
  const tosa::Tensor tensor = sample_of(std::move(array), form_of_input(executable, index));
  return {tensor.bytes().begin(), tensor.bytes().end()};
}

tosa::Samples drawn_samples(const npu_sim::Executable& executable, size_t index, uint64_t seed) {
  tosa::TensorType type = type_for(executable.inputs[index]);
  // An imported model holds int64 as int32.
  if (type.dtype == tosa::DType::kInt64) type.dtype = tosa::DType::kInt32;
  return generators::drawn_samples(type, index, seed);
}

}  // namespace tosafuzz::targets
