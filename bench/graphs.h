#pragma once

#include <array>

#include "formats/noise.h"
#include "tosa/graph.h"

// Made-up graphs, which need no data folder.
namespace tosafuzz::bench {

/// Each has a converter. A shape's is that of int64.
inline constexpr std::array kStoredTypes{tosa::DType::kBool,  tosa::DType::kInt4,    tosa::DType::kInt8,
                                         tosa::DType::kInt16, tosa::DType::kInt32,   tosa::DType::kInt48,
                                         tosa::DType::kInt64, tosa::DType::kFp32,    tosa::DType::kFp16,
                                         tosa::DType::kBf16,  tosa::DType::kFp8E4M3, tosa::DType::kFp8E5M2};

/// Evenly spread over the type; but an int32 keeps to 16 bits, so that sums fit, and a float is finite.
tosa::Tensor random_tensor(const tosa::TensorType& type, formats::Noise& noise);

struct Example {
  tosa::Graph graph;
  std::vector<tosa::Tensor> inputs;
};

/// From the text form, with random inputs. Each constant whose name begins with "any" gets random values too.
Example example_of(std::string_view text);

/// A chain of 3x3 CONV2D, RESCALE, CLAMP and MAX_POOL2D, `layers` times, on int8 images of 16 channels.
Example layered_example(int layers, int64_t height, int64_t width);

/// The layers of MobileNet v2 in FP32, up to its logits, with random weights that keep the values from growing.
Example float_mobilenet();

}  // namespace tosafuzz::bench
