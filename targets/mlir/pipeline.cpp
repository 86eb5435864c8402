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
  int weight;  // The relative frequency with which the pass is drawn.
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
constexpr size_t kMostPasses = 64;
/// The passes of MLIR's own tosa-to-linalg-pipeline, which run if the option `passes` is left open.
constexpr std::string_view kUsualPasses = "decompose+canonicalize+infer-shapes+make-broadcastable+fold";

const PassInfo& pass_named(std::string_view name) {
  std::string names;
  for (const PassInfo& pass : kPasses) {
    if (pass.name == name || pass.spelling == name) return pass;
    names += fmt::format("{}, ", pass.name);
  }
  fail(ErrorKind::kBadInput, "passes: '{}' is unknown; join any of {}with +, or give none", name, names);
}

std::vector<std::string> passes_in(std::string_view text) {
  std::vector<std::string> passes;
  if (text == "none") return passes;
  for (const auto name : std::views::split(text, '+')) passes.emplace_back(pass_named(std::string_view(name)).name);
  if (passes.size() > kMostPasses) fail(ErrorKind::kBadInput, "passes: there may be at most {}", kMostPasses);
  return passes;
}

std::string text_of(const std::vector<std::string>& passes) {
  return passes.empty() ? "none" : fmt::to_string(fmt::join(passes, "+"));
}

void draw_passes(Options& options, generators::Choices& choices) {
  std::array<int, kPasses.size()> weights{};
  std::ranges::transform(kPasses, weights.begin(), &PassInfo::weight);
  std::vector<std::string> passes(choices.between(1, 6));
  for (std::string& pass : passes) pass = kPasses.at(choices.weighted(weights)).name;
  options.emplace("passes", text_of(passes));
}

/// Returns the values of `passes` for a reducer to try: "none", then the current list without each pass in turn.
std::vector<std::string> fewer_passes(const Options& options) {
  const std::vector<std::string> passes = PassPipeline(options).passes;
  std::vector<std::string> lists(passes.size() > 1 ? 1 : 0, "none");
  for (int64_t i = 0; i < std::ssize(passes); ++i) {
    std::vector<std::string> fewer = passes;
    fewer.erase(fewer.begin() + i);
    lists.push_back(text_of(fewer));
  }
  return lists;
}

}  // namespace

std::vector<Option> pipeline_options() {
  return {{.key = "passes",
           .parse = [](const std::string& given) { return text_of(passes_in(given)); },
           .draw = draw_passes,
           .plainer = fewer_passes},
          {"lower", {"plain", "hwcf", "32-bit"}, {"plain", "plain", "hwcf", "32-bit"}, ""}};
}

PassPipeline::PassPipeline(const Options& options)
    : passes(passes_in(options.contains("passes") ? value_of(options, "passes") : kUsualPasses)),
      lower(value_of(options, "lower")) {}

std::string validation(tosa::Parts extensions, bool is_strict) {
  std::vector<std::string_view> names;
  for (const auto [part, name] : tosa::part_names()) {
    if ((part & extensions & tosa::part::kExtensions) != 0) names.push_back(name);
  }
  return fmt::format("tosa-attach-target{{level={} profiles=pro_int,pro_fp extensions={}}},tosa-validate{}",
                     is_strict ? "8k" : "none", fmt::join(names, ","), is_strict ? "{strict-op-spec-alignment}" : "");
}

std::string rewriting(const PassPipeline& pipeline) {
  const auto spellings = std::views::transform(pipeline.passes, [](auto& name) { return pass_named(name).spelling; });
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
