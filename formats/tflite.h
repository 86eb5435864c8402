#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "formats/array.h"

// The first subgraph of a TensorFlow Lite file, with indices checked. ByteViews point into the file that was read, or
// at whatever the writer's caller owns.
namespace tosafuzz::formats::tflite {

inline constexpr int32_t kCustomOperator = 32;

struct Tensor {
  std::string name;
  NumberType type{};
  Shape shape;
  ByteView data;  // Empty unless the tensor is constant.
  int64_t zero_point = 0;
  bool is_variable = false;
};

struct Operator {
  int32_t code = 0;
  std::string custom_name;
  std::vector<int32_t> inputs;  // -1 is an optional input that is absent.
  std::vector<int32_t> outputs;
  ByteView custom_options;
};

struct Model {
  std::string description;
  std::vector<Tensor> tensors;
  std::vector<Operator> operators;
  std::vector<int32_t> inputs;
  std::vector<int32_t> outputs;
  std::map<std::string, ByteView> metadata;
};

bool is_tflite(ByteView file);
Model parse(ByteView file);
/// Quantisation parameters are not written.
Bytes write(const Model& model);

}  // namespace tosafuzz::formats::tflite
