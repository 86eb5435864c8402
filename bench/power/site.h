#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "tosa/graph.h"
#include "tosa/window.h"

namespace tosafuzz::bench {

/// One node, as a wrong rewrite sees it. `k` is always the index of an operand.
class Site {
 public:
  Site(tosa::Graph& whole, size_t index) : graph(whole), index_(index) {}

  tosa::Node& node() const { return graph.nodes[index_]; }
  tosa::Attributes& attributes() const { return node().attributes; }
  bool is(tosa::Op op) const { return node().op == op; }
  bool is(tosa::Family family) const { return info(node().op).family == family; }
  Shape shape(size_t k = 0) const { return graph.type(node().inputs[k]).shape; }
  tosa::DType type(size_t k = 0) const { return graph.type(node().inputs[k]).dtype; }
  tosa::TensorType result() const { return graph.type(node().output()); }
  bool is_constant(size_t k) const { return graph.is_constant(node().inputs[k]); }
  Shape values(size_t k) const { return graph.constant(node().inputs[k]).values(); }
  /// Along one spatial axis of a convolution or a pool.
  tosa::WindowAxis window(size_t axis = 0) const;

  /// Whether operand k is the result of such an operator, which before() then gives.
  bool follows(tosa::Op op, size_t k = 0) const;
  Site before(size_t k = 0) const;
  /// The latest earlier node that passes the test.
  std::optional<Site> earlier(const std::function<bool(const Site&)>& test) const;

  /// Gives the node a constant of its own, which `change` makes from the present one.
  void edit(size_t k, const std::function<void(Shape&)>& change) const;
  void fill(size_t k, int64_t value) const;
  /// Reads what the producer of operand k reads.
  void skip(size_t k = 0) const { node().inputs[k] = before(k).node().inputs[0]; }
  /// Hands on the first operand's elements as they are.
  void do_nothing() const;
  /// Moves the window by one element.
  void slip(size_t axis = 0) const;
  /// Whatever reads the first operand later, or outputs it, gets the result instead.
  void overwrite_operand(bool for_readers, bool for_outputs) const;
  /// Puts an operator on the first operand's way in.
  void insert(tosa::Op op, const std::vector<tosa::Tensor>& constants, tosa::TensorType type,
              tosa::Attributes with = {});

  tosa::Graph& graph;

 private:
  size_t index_;
};

/// A mistake that an optimiser could make. The graph stays legal.
struct Rewrite {
  std::string_view name;
  bool (*applies)(const Site& site);
  void (*apply)(Site& site);
};

std::span<const Rewrite> wrong_rewrites();

/// At each node that it applies to.
void apply_everywhere(const Rewrite& rewrite, tosa::Graph& graph);

}  // namespace tosafuzz::bench
