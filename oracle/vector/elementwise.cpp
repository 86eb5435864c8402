#include <array>

#include "kernels/lanes.h"
#include "oracle/arithmetic.h"
#include "oracle/strided.h"
#include "oracle/vector/lane_loops.h"
#include "oracle/vector/operators.h"
#include "oracle/vector/scaling.h"
#include "tosa/storage.h"

namespace tosafuzz::oracle::vector {
namespace {

/// Tensors pass through the lane loops in pieces that stay in the first-level cache.
constexpr int64_t kPiece = 512;

/// A single element is repeated. Fills the lanes after the piece with 1, which is a legal operand of everything.
template <class Lane>
void load_piece(const Tensor& tensor, int64_t first, int64_t count, Lane* lanes) {
  if constexpr (std::is_same_v<Lane, int64_t>) {
    std::copy_n(tensor.data<int64_t>() + first, count, lanes);
  } else if (tensor.size() == 1) {
    std::fill_n(lanes, count, static_cast<int32_t>(tensor[0]));
  } else {
    const int size = tosa::storage_size(tensor.dtype());
    kernels::widen(tensor.data<uint8_t>() + first * size, size, count, lanes);
  }
  std::fill_n(lanes + count, kernels::kMaxLanes, 1);
}

using Piece = std::array<int32_t, kPiece + kernels::kMaxLanes>;

/// Fills a tensor with the lanes that compute(first, count, lanes) leaves, as long as it returns true. `lanes` has room
/// for a piece and kMaxLanes more.
template <class Compute>
std::optional<Tensor> in_pieces(const tosa::TensorType& type, std::span<int32_t> lanes, const Compute& compute) {
  TensorBuffer output(type);
  const int size = tosa::storage_size(type.dtype);
  const int64_t piece = std::ssize(lanes) - kernels::kMaxLanes;
  for (int64_t first = 0; first < output.size(); first += piece) {
    const int64_t count = std::min(piece, output.size() - first);
    if (!compute(first, count, lanes.data())) return {};
    kernels::narrow(lanes.data(), count, size, output.data<uint8_t>() + first * size);
  }
  return std::move(output).finish();
}

std::optional<Tensor> table(const Call& call) {
  std::array<int32_t, 513 + kernels::kMaxLanes> entries;
  load_piece(call[1], 0, call[1].size(), entries.data());
  Piece piece;
  return in_pieces(call.result, piece, [&](int64_t first, int64_t count, int32_t* lanes) {
    load_piece(call[0], first, count, lanes);
    if (call[0].dtype() == DType::kInt16) return apply_elementwise(call, lanes, entries.data(), nullptr, count);
    kernels::look_up(&entries[128], lanes, count);
    return true;
  });
}

std::optional<Tensor> rescale_in_32_bits(const Call& call) {
  const kernels::Scaler scaler = Scaling(call).scaler();
  const Tensor& input = call[0];
  const int input_size = tosa::storage_size(input.dtype());
  const int output_size = tosa::storage_size(call.result.dtype);
  const int64_t piece = std::min(round_up(4 * kPiece, scaler.period()), input.size());
  const auto widened = input_size == 4 ? nullptr : tosa::allocate_elements(4 * piece);
  TensorBuffer output(call.result);
  for (int64_t first = 0; first < input.size(); first += piece) {
    const int64_t count = std::min(piece, input.size() - first);
    const void* from = input.data<uint8_t>() + first * input_size;
    if (widened) kernels::widen(from, input_size, count, static_cast<int32_t*>(widened.get()));
    const auto* values = static_cast<const int32_t*>(widened ? widened.get() : from);
    if (!scaler.try_apply(values, count, output.data<uint8_t>() + first * output_size)) return {};
  }
  return std::move(output).finish();
}

template <class Lane>
std::optional<Tensor> rescale_in_64_bits(const Call& call) {
  const tosa::Attributes& a = call.attributes;
  const Signedness in{tosa::info(call[0].dtype()).bits, a.input_unsigned};
  const Signedness out{tosa::info(call.result.dtype).bits, a.output_unsigned};
  const int64_t channels = call[1].size();
  const int64_t piece = std::min(round_up(kPiece, channels), call[0].size());

  // Pieces begin at channel 0, so one row of parameters serves them all. The lanes after a piece scale anything to 0.
  std::vector<int64_t> multipliers(piece + kernels::kMaxLanes, 0);
  std::vector<int64_t> shifts(piece + kernels::kMaxLanes, 62);
  for (int64_t i = 0; i < piece; ++i) {
    multipliers[i] = i < channels ? call[1][i] : multipliers[i - channels];
    shifts[i] = i < channels ? call[2][i] : shifts[i - channels];
  }
  const LaneScales scales{.multipliers = multipliers.data(),
                          .shifts = shifts.data(),
                          .input_mask = in.extend(-1),
                          .input_zp = in.extend(call.scalar(3)),
                          .output_zp = out.extend(call.scalar(4)),
                          .min = out.min(),
                          .max = out.max(),
                          .scale32 = a.scale32,
                          .double_round = a.rounding_mode == tosa::Rounding::kDouble};
  std::vector<Lane> values(piece + kernels::kMaxLanes);
  std::vector<int32_t> lanes(values.size());
  return in_pieces(call.result, lanes, [&](int64_t first, int64_t count, int32_t* results) {
    load_piece(call[0], first, count, values.data());
    std::fill_n(&values[count], kernels::kMaxLanes, static_cast<Lane>(scales.input_zp));
    return apply_rescale(scales, values.data(), results, count);
  });
}

}  // namespace

std::optional<Tensor> elementwise(const Call& call) {
  if (call.op == Op::kTable) return table(call);
  const tosa::OpInfo& op = tosa::info(call.op);
  const int64_t size = call.result.size();
  std::array<Tensor, 3> repeated;
  std::array<const Tensor*, 3> operands{};
  for (size_t i = 0; i < call.operands.size() && !op.operands[i].is_constant; ++i) {
    operands[i] = &call[i];
    if (call[i].size() != size && call[i].size() != 1) {
      operands[i] = &(repeated[i] = broadcast_to(call[i], call.result.shape));
    }
  }
  std::array<Piece, 3> pieces;
  return in_pieces(call.result, pieces[0], [&](int64_t first, int64_t count, int32_t*) {
    for (size_t i = 0; i < operands.size() && operands[i] != nullptr; ++i) {
      load_piece(*operands[i], first, count, pieces[i].data());
    }
    return apply_elementwise(call, pieces[0].data(), pieces[1].data(), pieces[2].data(), count);
  });
}

std::optional<Tensor> rescale(const Call& call) {
  if (call[0].dtype() == DType::kInt48) return rescale_in_64_bits<int64_t>(call);
  std::optional<Tensor> result = call.attributes.scale32 ? rescale_in_32_bits(call) : std::nullopt;
  return result ? std::move(result) : rescale_in_64_bits<int32_t>(call);
}

}  // namespace tosafuzz::oracle::vector
