#include "triage/graphs/refit.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tosa/floats.h"
#include "tosa/shape_rules.h"
#include "tosa/verifier.h"
#include "tosa/window.h"

namespace tosafuzz::triage {
namespace {

using tosa::DType;
using tosa::Family;
using tosa::Op;
using tosa::Tensor;
using tosa::TensorType;
using tosa::ValueId;

[[noreturn]] void unfit() { fail(ErrorKind::kInvalid, "the edit leaves an operator that cannot be adapted"); }

/// Brings a list to `length` by dropping items from its front, or by inserting `filler` there.
Shape with_length(Shape list, int64_t length, int64_t filler) {
  list.insert(list.begin(), std::max<int64_t>(length - std::ssize(list), 0), filler);
  return {list.end() - length, list.end()};
}

/// Adapts one node's types, shapes and attributes to its operands.
class Fitter {
 public:
  Fitter(Draft& draft, tosa::Node& node, std::vector<ValueId>& changed)
      : draft_(draft), node_(node), a_(node.attributes), changed_(changed) {}

  void run() {
    const TensorType before = draft_.graph.type(node_.output());
    const size_t first = node_.op == Op::kSelect ? 1 : 0;
    leader_ = leader_from(first);
    fit_types(before.dtype);
    leader_ = leader_from(0);
    for (size_t k = 0; k < data_operands(node_); ++k) {
      const tosa::OperandInfo& operand = info(node_.op).operand(k);
      if (type(k).rank() < operand.min_rank || type(k).rank() > operand.max_rank) unfit();
    }
    fit_shapes(before.shape);
    draft_.graph.values[node_.output()].type.shape = result_shape(draft_.graph, node_);
    if (draft_.graph.type(node_.output()) != before) changed_.push_back(node_.output());
  }

 private:
  TensorType type(size_t k) const { return draft_.graph.type(node_.inputs[k]); }
  Shape shape(size_t k) const { return type(k).shape; }
  Shape list(size_t k) const { return draft_.values[node_.inputs[k]].values(); }
  bool is_source(size_t k) const { return draft_.is_source(node_.inputs[k]); }

  size_t leader_from(size_t first) const {
    const auto weight = [&](size_t k) {
      return (std::ranges::count(changed_, node_.inputs[k]) > 0 ? 2 : 0) + (is_source(k) ? 0 : 1);
    };
    size_t leader = first;
    for (size_t k = first; k < data_operands(node_); ++k) {
      if (weight(k) > weight(leader)) leader = k;
    }
    return leader;
  }

  /// Sets the value of operand k, which must be an input or constant. It is copied first if it has other uses.
  void replace(size_t k, Tensor value) {
    ValueId& id = node_.inputs[k];
    if (!is_source(k)) unfit();
    if (draft_.values[id] == value) return;
    if (use_counts(draft_.graph)[id] == 1) return draft_.set(id, std::move(value));
    id = draft_.graph.is_constant(id) ? draft_.add_constant(std::move(value)) : draft_.add_input(std::move(value), id);
  }

  void conform(size_t k, const TensorType& wanted) {
    if (type(k) != wanted) replace(k, resized(draft_.values[node_.inputs[k]], wanted));
  }
  void conform(size_t k, const Shape& wanted) { conform(k, {type(k).dtype, wanted}); }
  void set_list(size_t k, const Shape& values) {
    replace(k, Tensor::of({DType::kShape, {std::ssize(values)}}, values));
  }

  /// Wraps the values of operand k into [0, count), if it is an input or constant.
  void bound(size_t k, int64_t count) {
    if (!is_source(k)) return;
    Shape values = list(k);
    for (int64_t& value : values) value = (value % count + count) % count;
    replace(k, Tensor::of(type(k), values));
  }

  void fit_types(DType old_result) {
    const tosa::OpInfo& op = info(node_.op);
    const auto merit = [&](const tosa::TypeRow& row) {
      if (row.in != type(leader_).dtype) return 0;
      // An edit leads no operator into the 1.1 draft.
      if ((row.needs & tosa::part::kDraftTensors) != 0 && row.in <= DType::kFp8E5M2 && op.op <= Op::kDivShape &&
          &row != type_row_of(draft_.graph, node_)) {
        return 0;
      }
      if (op.family == Family::kResize && !info(row.in).is_float) {
        return (row.in == row.out) == (a_.mode == tosa::ResizeMode::kNearest) ? 1 : 0;
      }
      return 1 + (row.out == old_result ? 2 : 0) + (row.weight != DType::kNone && row.weight == type(1).dtype ? 1 : 0) +
             (info(row.in).is_float && row.acc == a_.acc_type ? 1 : 0);
    };
    const tosa::TypeRow& row = *std::ranges::max_element(op.rows, {}, merit);
    if (merit(row) == 0) unfit();
    draft_.graph.values[node_.output()].type.dtype = row.out;
    if (row.acc != DType::kNone) a_.acc_type = row.acc;
    if (op.family == Family::kRescale && std::max(info(row.in).bits, info(row.out).bits) > 16) {
      a_.input_unsigned = a_.output_unsigned = false;
    }
    for (size_t k = 0; k < node_.inputs.size(); ++k) {
      const TensorType wanted{slot_type(op.operand(k).type, row, a_), shape(k)};
      if (wanted != type(k) && op.operand(k).role == tosa::Role::kZeroPoint) {
        replace(k, Tensor::filled(wanted, 0));
      }
      conform(k, wanted);
    }
  }

  void fit_shapes(const Shape& old_result) {
    const Shape x = shape(leader_);
    const int64_t rank = std::ssize(x);
    const int64_t old_rank = std::ssize(old_result) + (node_.op == Op::kArgmax ? 1 : 0);
    if (std::ranges::count(info(node_.op).attributes, "axis", &tosa::AttributeField::name) > 0) {
      a_.axis = static_cast<int32_t>(std::clamp<int64_t>(a_.axis + rank - old_rank, 0, rank - 1));
    }
    switch (info(node_.op).family) {
      case Family::kPool: return fit_window({});
      case Family::kConvolution: return fit_convolution();
      case Family::kMatmul:
        return leader_ == 0 ? conform(1, {x[0], x[2], shape(1)[2]}) : conform(0, {x[0], shape(0)[1], x[1]});
      case Family::kClamp: return fit_clamp();
      case Family::kTable: return conform(1, Shape{type(0).dtype == DType::kInt8 ? 256 : 513});
      case Family::kBroadcast:
      case Family::kMul:
      case Family::kConcat: return fit_partners(x);
      case Family::kPad: return set_list(1, with_length(list(1), 2 * rank, 0));
      case Family::kTile: return set_list(1, with_length(list(1), rank, 1));
      case Family::kReshape: return fit_reshape(element_count(x));
      case Family::kSlice: return fit_slice(x);
      case Family::kTranspose: return fit_transpose(rank);
      case Family::kGather: conform(1, {x[0], shape(1)[1]}); return bound(1, x[1]);
      case Family::kScatter: return fit_scatter(x);
      case Family::kResize: return fit_resize(x);
      case Family::kRescale:
        a_.per_channel = a_.per_channel && rank > 0;
        for (const size_t k : {1, 2}) conform(k, Shape{a_.per_channel ? x.back() : 1});
        return;
      default: return;
    }
  }

  /// Makes the strides cover the input exactly. An input or constant grows to fit; a computed operand is padded more.
  void fit_window(const Shape& weight) {
    if (node_.op == Op::kTransposeConv2d) return;
    Shape x = shape(0);
    size_t i = 0;
    for (const tosa::WindowAxis& axis : window_of(node_.op, a_, x, weight)) {
      const int64_t distance = axis.input + axis.pad_before + axis.pad_after - axis.extent();
      const int64_t missing = round_up(std::max<int64_t>(distance, 0), axis.stride) - distance;
      (is_source(0) ? x[i + 1] : a_.pad[2 * i + 1]) += missing;
      ++i;
    }
    conform(0, x);
  }

  void fit_convolution() {
    const bool depthwise = node_.op == Op::kDepthwiseConv2d;
    Shape weight = shape(1);
    weight[depthwise ? 2 : weight.size() - 1] = shape(0).back();
    conform(1, weight);
    if (shape(2)[0] != 1) conform(2, Shape{depthwise ? weight[2] * weight[3] : weight[0]});
    fit_window(weight);
  }

  void fit_clamp() {
    const tosa::DTypeInfo& element = info(type(0).dtype);
    if (element.is_float && draft_.values[node_.output()].dtype() != element.dtype) {
      for (int64_t* limit : {&a_.min_val.value, &a_.max_val.value}) {
        *limit = to_element(element.dtype, to_number(draft_.values[node_.output()].dtype(), *limit));
      }
    }
    for (int64_t* limit : {&a_.min_val.value, &a_.max_val.value}) {
      if (*limit < element.min || *limit > element.max) *limit = *limit < 0 ? element.min / 2 : element.max / 2;
    }
  }

  void fit_partners(const Shape& x) {
    for (size_t k = 0; k < data_operands(node_); ++k) {
      Shape wanted = with_length(shape(k), std::ssize(x), 1);
      for (int64_t axis = 0; axis < std::ssize(x); ++axis) {
        const bool is_free = node_.op == Op::kConcat ? axis == a_.axis : wanted[axis] == 1 || !is_source(k);
        if (!is_free &&
            (node_.op == Op::kConcat || x[axis] > 1 || std::ranges::count(changed_, node_.inputs[leader_]) > 0)) {
          wanted[axis] = x[axis];
        }
      }
      conform(k, wanted);
    }
    if (node_.op == Op::kArithmeticRightShift || node_.op == Op::kLogicalLeftShift ||
        node_.op == Op::kLogicalRightShift) {
      bound(1, info(type(0).dtype).bits);
    }
    if (node_.op == Op::kMul && type(0).dtype != DType::kInt32) bound(2, 1);
  }

  /// Adapts a RESHAPE's target to `size` elements. Keeps the rank, and as much of each later axis as divides the size.
  void fit_reshape(int64_t size) {
    Shape target = list(1);
    if (element_count(target) == size) return;
    if (target.empty()) unfit();
    for (auto axis = target.rbegin(); axis != target.rend(); ++axis) {
      *axis = std::gcd(*axis, size);
      size /= *axis;
    }
    target[target.size() >= 4 ? 1 : 0] *= size;
    set_list(1, target);
  }

  void fit_slice(const Shape& x) {
    Shape start = with_length(list(1), std::ssize(x), 0);
    Shape size = with_length(list(2), std::ssize(x), 1);
    for (size_t axis = 0; axis < x.size(); ++axis) {
      start[axis] = std::min(start[axis], x[axis] - 1);
      size[axis] = std::min(size[axis], x[axis] - start[axis]);
    }
    set_list(1, start);
    set_list(2, size);
  }

  void fit_transpose(int64_t rank) {
    const int64_t added = rank - std::ssize(a_.perms);
    for (int64_t& axis : a_.perms) axis += added;
    std::erase_if(a_.perms, [](int64_t axis) { return axis < 0; });
    for (int64_t axis = added; axis-- > 0;) a_.perms.insert(a_.perms.begin(), axis);
  }

  void fit_scatter(const Shape& x) {
    const int64_t writes = std::min(shape(1)[1], x[1]);
    conform(1, {x[0], writes});
    conform(2, {x[0], writes, x[2]});
    if (range_of(draft_.values[node_.inputs[1]]).max < x[1]) return;
    Shape indices(x[0] * writes);
    for (int64_t i = 0; i < std::ssize(indices); ++i) indices[i] = x[1] - 1 - i % writes;
    replace(1, Tensor::of(type(1), indices));
  }

  void fit_resize(const Shape& x) {
    const Shape scale = list(1);
    const Shape offset = list(2);
    Shape border = list(3);
    for (size_t i = 0; i < 2; ++i) {
      const int64_t distance = (x[i + 1] - 1) * scale[2 * i] - offset[i] + border[i];
      border[i] -= distance < 0 ? distance : distance % scale[2 * i + 1];
    }
    set_list(3, border);
  }

  Draft& draft_;
  tosa::Node& node_;
  tosa::Attributes& a_;
  std::vector<ValueId>& changed_;
  size_t leader_ = 0;  // The operand to whose type and shape the others are adapted.
};

}  // namespace

size_t data_operands(const tosa::Node& node) {
  const Family family = info(node.op).family;
  if (family == Family::kBroadcast || family == Family::kConcat) return node.inputs.size();
  return family == Family::kMul || family == Family::kMatmul ? 2 : 1;
}

Tensor resized(const Tensor& tensor, const TensorType& type) {
  const Shape from = with_length(tensor.shape(), type.rank(), 1);
  const Shape strides = strides_of(from);
  const int bits = info(type.dtype).bits;
  tosa::TensorBuffer result(type);
  for (int64_t i = 0; i < result.size(); ++i) {
    int64_t source = 0;
    for (int64_t rest = i, axis = type.rank(); axis-- > 0; rest /= type.shape[axis]) {
      source += rest % type.shape[axis] % from[axis] * strides[axis];
    }
    if (type.dtype != tensor.dtype() && (info(type.dtype).is_float || info(tensor.dtype()).is_float)) {
      const double number = to_number(tensor.dtype(), tensor[source]);
      result.set(i, std::isnan(number) && !info(type.dtype).is_float ? 0 : to_element(type.dtype, number));
      continue;
    }
    const int64_t value = type.dtype == DType::kBool ? tensor[source] & 1 : sign_extend(tensor[source], bits);
    result.set(i, std::clamp(value, info(type.dtype).min, info(type.dtype).max));
  }
  return std::move(result).finish();
}

void refit(Draft& draft, std::vector<ValueId> changed) {
  for (tosa::Node& node : draft.graph.nodes) {
    node.fused = false;
    if (is_simple(draft.graph, node)) Fitter(draft, node, changed).run();
  }
  prune(draft);
  value_or_throw(tosa::verify(draft.graph));
}

}  // namespace tosafuzz::triage
