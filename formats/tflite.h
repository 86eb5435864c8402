#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/array.h"

// The subgraphs of a TensorFlow Lite file, with indices checked. ByteViews point into the file that was read, or
// at whatever the writer's caller owns.
namespace tosafuzz::formats::tflite {

inline constexpr int32_t kCustomOperator = 32;

/// The custom operator that holds an Ethos-U's commands.
inline constexpr std::string_view kNpuOperator = "ethos-u";
/// Of a tensor that is sparse, packed or no numbers.
inline constexpr NumberType kOtherType{'V', 1};

struct Tensor {
  std::string name;
  NumberType type{};
  Shape shape;
  ByteView data;  // Empty unless the tensor is constant.
  Quantization quantization;
  bool is_variable = false;
  bool has_open_batch = false;
};

struct Operator {
  int32_t code = 0;
  std::string custom_name;
  std::vector<int32_t> inputs;  // -1 is an optional input that is absent.
  std::vector<int32_t> outputs;
  ByteView custom_options;
  uint8_t options_tag = 0;
  /// By slot. To write one, give its 1 or 4 bytes. A file does not say how long one is, so after reading, each runs on
  /// to the file's end.
  std::vector<ByteView> options;
  /// For slot 0.
  std::vector<int32_t> list_to_write;
  /// For slot 1.
  std::string text_to_write;
  /// Tensors that only state a quantisation. They are written, but not read.
  std::vector<int32_t> intermediates;

  /// Empty if it is absent.
  ByteView option(size_t slot, size_t size) const;
  std::vector<int32_t> option_list(size_t slot) const;
  std::string option_text(size_t slot) const;
};

struct Subgraph {
  std::vector<Tensor> tensors;
  std::vector<Operator> operators;
  std::vector<int32_t> inputs;
  std::vector<int32_t> outputs;
};

struct Model {
  /// The first is the one that an invocation runs. A model that was read has at least that one.
  std::vector<Subgraph> subgraphs;
  std::string description;
  std::map<std::string, ByteView> metadata;
};

bool is_tflite(ByteView file);
Model parse(ByteView file);
Bytes write(const Model& model);

/// Throws kUnsupported.
uint8_t code_of(NumberType type);

}  // namespace tosafuzz::formats::tflite
