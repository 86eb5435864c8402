#include "targets/mlir/pipeline.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>

namespace tosafuzz::targets::mlir {
namespace {

struct PassInfo {
  std::string_view name;
  std::string_view spelling;
  int weight;  // How often it is drawn.
};

constexpr auto kPasses = std::to_array<PassInfo>({
    {"canonicalize", "canonicalize", 8},
    {"fold", "tosa-layerwise-constant-fold", 2},
    {"fold-aggressively", "tosa-layerwise-constant-fold{aggressive-reduce-constant}", 2},
    {"decompose", "tosa-optional-decompositions", 5},
    {"reduce-transposes", "tosa-reduce-transposes", 3},
    {"cse", "cse", 1},
    {"infer-shapes", "tosa-infer-shapes", 1},
    {"make-broadcastable", "tosa-make-broadcastable", 1},
});
constexpr std::array<std::string_view, 3> kLowerings{"plain", "hwcf", "32-bit"};
constexpr size_t kMostPasses = 64;

/// Left open, they are those of MLIR's own tosa-to-linalg-pipeline.
std::vector<std::string> passes_of(const PassPipeline& pipeline) {
  return pipeline.passes.value_or(
      std::vector<std::string>{"decompose", "canonicalize", "infer-shapes", "make-broadcastable", "fold"});
}

const PassInfo& pass_named(std::string_view name) {
  std::string names;
  for (const PassInfo& pass : kPasses) {
    if (pass.name == name || pass.spelling == name) return pass;
    names += fmt::format("{}, ", pass.name);
  }
  fail(ErrorKind::kBadInput, "passes: '{}' is unknown; join any of {}with +, or give none", name, names);
}

}  // namespace

PassPipeline take_pipeline(TargetOptions& options) {
  PassPipeline pipeline;
  if (const std::optional<std::string> text = options.take("passes")) {
    std::vector<std::string>& passes = pipeline.passes.emplace();
    if (*text != "none") {
      for (const auto name : std::views::split(*text, '+')) {
        passes.emplace_back(pass_named(std::string_view(name)).name);
      }
    }
    if (passes.size() > kMostPasses) fail(ErrorKind::kBadInput, "passes: there may be at most {}", kMostPasses);
  }
  pipeline.lower = options.take("lower");
  if (pipeline.lower && std::ranges::count(kLowerings, *pipeline.lower) == 0) {
    fail(ErrorKind::kBadInput, "lower: '{}' is none of {}", *pipeline.lower,
         fmt::to_string(fmt::join(kLowerings, ", ")));
  }
  return pipeline;
}

std::vector<std::string> pairs_of(const PassPipeline& pipeline) {
  std::vector<std::string> pairs;
  if (pipeline.passes) {
    pairs.push_back(pipeline.passes->empty() ? "passes=none"
                                             : fmt::format("passes={}", fmt::join(*pipeline.passes, "+")));
  }
  if (pipeline.lower) pairs.push_back("lower=" + *pipeline.lower);
  return pairs;
}

PassPipeline draw_pipeline(PassPipeline pipeline, generators::Choices& choices) {
  std::array<int, kPasses.size()> weights{};
  std::ranges::transform(kPasses, weights.begin(), &PassInfo::weight);
  std::vector<std::string> passes(choices.between(1, 6));
  for (std::string& pass : passes) pass = kPasses.at(choices.weighted(weights)).name;
  const std::string_view lower = kLowerings.at(choices.weighted(std::array{2, 1, 1}));
  if (!pipeline.passes) pipeline.passes = std::move(passes);
  if (!pipeline.lower) pipeline.lower = lower;
  return pipeline;
}

std::vector<PassPipeline> simpler_pipelines(const PassPipeline& pipeline) {
  const std::vector<std::string> passes = passes_of(pipeline);
  std::vector<PassPipeline> list;
  if (passes.size() > 1) list.push_back({std::vector<std::string>(), pipeline.lower});
  for (int64_t i = 0; i < std::ssize(passes); ++i) {
    std::vector<std::string> fewer = passes;
    fewer.erase(fewer.begin() + i);
    list.push_back({std::move(fewer), pipeline.lower});
  }
  if (pipeline.lower) list.push_back({pipeline.passes});
  return list;
}

std::string validation(tosa::Parts extensions, bool is_strict) {
  std::vector<std::string_view> names;
  for (const auto [part, name] : tosa::part_names()) {
    if ((part & extensions & tosa::part::kExtensions) != 0) names.push_back(name);
  }
  return fmt::format("tosa-attach-target{{level={} profiles=pro_int,pro_fp extensions={}}},tosa-validate{}",
                     is_strict ? "8k" : "none", fmt::join(names, ","), is_strict ? "{strict-op-spec-alignment}" : "");
}

std::string rewriting(const PassPipeline& pipeline) {
  std::vector<std::string_view> spellings;
  for (const std::string& name : passes_of(pipeline)) spellings.push_back(pass_named(name).spelling);
  return spellings.empty() ? "" : fmt::format("func.func({}),tosa-validate", fmt::join(spellings, ","));
}

std::string lowering(const PassPipeline& pipeline) {
  return fmt::format(
      "tosa-to-mlprogram,func.func(tosa-to-scf,tosa-to-linalg-named{},tosa-to-linalg,"
      "tosa-to-arith{{include-apply-rescale{}}},tosa-to-tensor)",
      pipeline.lower == "hwcf" ? "{prefer-conv2d-kernel-layout-hwcf}" : "",
      pipeline.lower == "32-bit" ? " use-32-bit" : "");
}

std::string finishing() {
  return "canonicalize,convert-elementwise-to-linalg,"
         "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops "
         "function-boundary-type-conversion=identity-layout-map},"
         "convert-bufferization-to-memref,convert-linalg-to-loops,convert-scf-to-cf,expand-strided-metadata,"
         "lower-affine,arith-expand,convert-math-to-llvm,convert-math-to-libm,convert-to-llvm,"
         "reconcile-unrealized-casts";
}

std::string pipeline_of(std::vector<std::string> lists) {
  std::erase(lists, "");
  return fmt::format("builtin.module({})", fmt::join(lists, ","));
}

}  // namespace tosafuzz::targets::mlir
