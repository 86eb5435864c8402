#include "targets/mlir/schedules.h"

#include <fmt/format.h>

#include <array>
#include <set>

namespace tosafuzz::targets::mlir {
namespace {

/// A three-dimensional convolution has this many loops.
constexpr int kMostLoops = 9;

std::string_view entry_point_of(std::string_view name) { return name.substr(name.rfind('.') + 1); }

/// The type of `count` handles.
std::string handles(int64_t count) {
  return fmt::format("({})", fmt::join(std::vector<std::string_view>(count, "!transform.any_op"), ", "));
}

/// Applies `body` to each operation of %ops alone, as %op, and leaves one that it does not suit as it is.
std::string for_each_of(std::string_view finder, std::string_view body) {
  return fmt::format(R"(    transform.sequence %root : !transform.any_op failures(propagate) {{
    ^bb0(%module: !transform.any_op):
      %ops = {} in %module : (!transform.any_op) -> !transform.any_op
      transform.foreach %ops : !transform.any_op {{
      ^bb1(%next: !transform.any_op):
        transform.sequence %next : !transform.any_op failures(suppress) {{
        ^bb2(%op: !transform.any_op):
          {}
        }}
      }}
    }}
)",
                     finder, body);
}

std::string matcher_of(int loops) {
  return fmt::format(
      R"(  transform.named_sequence @loops{0}(%op: !transform.any_op {{transform.readonly}}) -> !transform.any_op {{
    transform.match.structured %op : !transform.any_op {{
    ^bb0(%linalg: !transform.any_op):
      %rank = transform.match.structured.rank %linalg : (!transform.any_op) -> !transform.param<i64>
      %wanted = transform.param.constant {0} : i64 -> !transform.param<i64>
      transform.match.param.cmpi eq %rank, %wanted : !transform.param<i64>
    }}
    transform.yield %op : !transform.any_op
  }}
)",
      loops);
}

/// The sizes often leave a rest, and a size of 0 leaves its loop whole. A vector is as large as a tile.
std::string tiling_of(int loops, bool vectorises) {
  std::vector<int> sizes(loops);
  for (int i = 0; i < loops; ++i) {
    sizes[loops - 1 - i] = !vectorises ? std::array{4, 3, 0, 2}.at(i % 4) : i == 0 ? 4 : i == 1 ? 2 : 1;
  }
  const int64_t made = loops - std::ranges::count(sizes, 0);
  const std::string list = fmt::to_string(fmt::join(sizes, ", "));
  std::string text = fmt::format("%tile, %loops:{} = {} %op tile_sizes [{}] : (!transform.any_op) -> {}", made, kTile,
                                 list, handles(made + 1));
  if (!vectorises) return text;
  return text + fmt::format("\n          {} %tile vector_sizes [{}] {{vectorize_nd_extract}} : !transform.any_op",
                            kVectorize, list);
}

constexpr std::string_view kSimplifyVectors =
    R"(    %function = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %function {
      transform.apply_patterns.vector.lower_masked_transfers
      transform.apply_patterns.vector.transfer_permutation_patterns
      transform.apply_patterns.vector.lower_multi_reduction
    } : !transform.any_op
)";

std::string steps_of(std::string_view name) {
  if (name == kTile || name == kVectorize) {
    std::string text;
    for (int loops = 1; loops <= kMostLoops; ++loops) {
      text += for_each_of(fmt::format("transform.collect_matching @loops{}", loops), tiling_of(loops, name != kTile));
    }
    return name == kTile ? text : text.append(kSimplifyVectors);
  }
  const int results = name == kImageToColumn ? 2 : 1;
  return for_each_of("transform.structured.match interface{LinalgOp}",
                     fmt::format("%made:{} = {} %op : (!transform.any_op) -> {}", results, name, handles(results)));
}

}  // namespace

std::string pass_for_transform(std::string_view name) {
  return fmt::format("transform-interpreter{{entry-point={}}}", entry_point_of(name));
}

std::string schedules_for(std::span<const Pass> pipeline) {
  std::set<std::string_view> names;
  for (const Pass& pass : pipeline) {
    if (is_transform(pass.name)) names.insert(pass.name);
  }
  if (names.empty()) return {};
  std::string text = "module @schedules attributes {transform.with_named_sequence, sym_visibility = \"private\"} {\n";
  for (int loops = 1; loops <= kMostLoops && (names.contains(kTile) || names.contains(kVectorize)); ++loops) {
    text += matcher_of(loops);
  }
  for (const std::string_view name : names) {
    text += fmt::format(
        "  transform.named_sequence @{}(%root: !transform.any_op {{transform.readonly}}) {{\n{}    transform.yield\n  "
        "}}\n",
        entry_point_of(name), steps_of(name));
  }
  return text + "}\n";
}

}  // namespace tosafuzz::targets::mlir
