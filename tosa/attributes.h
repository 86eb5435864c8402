#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include <memory>
#include <string>
#include "tosa/types.h"

namespace tosafuzz::tosa {

// Numbered as in a file, where 0 means that the writer left the field unset.
enum class NanMode : uint8_t { kUnset, kPropagate, kIgnore };
enum class ResizeMode : uint8_t { kUnset, kNearest, kBilinear };
enum class Rounding : uint8_t { kUnset, kSingle, kInexact, kDouble };

/// The specification's names, indexed by value.
std::span<const std::string_view> enum_names(NanMode);
std::span<const std::string_view> enum_names(ResizeMode);
std::span<const std::string_view> enum_names(Rounding);

/// The elements that share one scale. The block-scaled operators allow no other number.
inline constexpr int32_t kBlockSize = 32;

/// Each element fits an int32.
using IntList = std::vector<int64_t>;

/// One element of the operator's input type, as Tensor::operator[] would give it.
struct Scalar {
  int64_t value = 0;
  bool operator==(const Scalar&) const = default;
};

struct Graph;

/// A branch of COND_IF, or a part of WHILE_LOOP. It sees nothing of the outer graph but the variables.
struct Subgraph {
  std::shared_ptr<const Graph> graph;
  bool operator==(const Subgraph& other) const;
};

/// The attributes of all operators. The operator table says which of them an operator has; the rest keep these values.
struct Attributes {
  IntList kernel;
  IntList stride;
  IntList dilation;
  IntList pad;  // Before and after, for each spatial axis. TRANSPOSE_CONV2D calls it out_pad.
  IntList perms;
  Scalar min_val;
  Scalar max_val;
  int32_t axis = 0;
  DType acc_type = DType::kNone;
  NanMode nan_mode = NanMode::kPropagate;
  ResizeMode mode = ResizeMode::kUnset;
  Rounding rounding_mode = Rounding::kUnset;
  bool local_bound = false;
  bool inverse = false;
  bool round = false;
  bool scale32 = false;
  bool per_channel = false;
  bool input_unsigned = false;
  bool output_unsigned = false;
  bool allow_broadcast = false;
  int32_t block_size = 0;
  Subgraph first_graph;   // then_graph, or cond_graph.
  Subgraph second_graph;  // else_graph, or body_graph.
  std::string name;       // Of a variable, or of a custom operator.
  std::string domain_name;
  std::string implementation_attrs;

  bool operator==(const Attributes&) const = default;
};

/// Names one member of Attributes. Readers, writers and printers visit `member` and so need no list of their own.
struct AttributeField {
  std::string_view name;
  std::variant<IntList Attributes::*, Scalar Attributes::*, int32_t Attributes::*, DType Attributes::*,
               NanMode Attributes::*, ResizeMode Attributes::*, Rounding Attributes::*, bool Attributes::*,
               std::string Attributes::*, Subgraph Attributes::*>
      member;
  int length = 0;  // Of a list; 0 if the operands decide it.
};

template <class T>
concept AttributeEnum = requires(T value) { enum_names(value); };

}  // namespace tosafuzz::tosa
