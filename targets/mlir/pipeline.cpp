#include "targets/mlir/pipeline.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "targets/mlir/schedules.h"
#include "tosa/verifier.h"

namespace tosafuzz::targets::mlir {
namespace {

/// A pass that an option may name.
struct Choice {
  std::string_view name;
  int weight;  // The relative frequency with which it is drawn.
  std::string_view spelling = {};
  bool is_for_functions = true;
};

constexpr auto kTosaPasses = std::to_array<Choice>({
    {"canonicalize", 8},
    {"fold", 2, "tosa-layerwise-constant-fold"},
    {"fold-aggressively", 2, "tosa-layerwise-constant-fold{aggressive-reduce-constant}"},
    {"decompose", 5, "tosa-optional-decompositions"},
    {"reduce-transposes", 3, "tosa-reduce-transposes"},
    {"cse", 1},
    {"infer-shapes", 1, "tosa-infer-shapes"},
    {"make-broadcastable", 1, "tosa-make-broadcastable"},
});

constexpr auto kLinalgPasses = std::to_array<Choice>({
    {"linalg-fuse-elementwise-ops", 8},
    {"linalg-fold-unit-extent-dims", 5},
    {"linalg-generalize-named-ops", 4},
    {"linalg-specialize-generic-ops", 3},
    {"linalg-inline-scalar-operands", 2},
    {"linalg-morph-ops", 1, "linalg-morph-ops{generic-to-named},linalg-morph-ops{named-to-category}"},
    {"linalg-fold-into-elementwise", 1},
    {"simplify-depthwise-conv", 2},
    {"fold-tensor-subset-ops", 2},
    {"eliminate-empty-tensors", 2},
    {"int-range-optimizations", 3},
    {"arith-int-range-narrowing", 2, "arith-int-range-narrowing{int-bitwidths-supported=8,16,32}"},
    {"arith-unsigned-when-equivalent", 1},
    {"cse", 3},
    {"sccp", 1},
    {kTile, 3},
    {kVectorize, 3},
    {kImageToColumn, 2},
    {kDecompose, 1},
});

constexpr std::string_view kToAffine = "convert-linalg-to-affine-loops";
constexpr std::string_view kToParallel = "convert-linalg-to-parallel-loops";
constexpr std::string_view kToLoops = "convert-linalg-to-loops";

/// The first three make loops of Linalg, and each pass after them works on the kind of loop that its name begins with.
constexpr auto kLoopPasses = std::to_array<Choice>({
    {kToAffine, 4},
    {kToParallel, 1},
    {kToLoops, 2},
    {"affine-loop-fusion", 6},
    {"affine-scalrep", 4},
    {"affine-loop-tile", 2, "affine-loop-tile{tile-size=3}"},
    {"affine-loop-unroll", 1, "affine-loop-unroll{unroll-factor=2}"},
    {"affine-loop-invariant-code-motion", 2},
    {"affine-loop-normalize", 1, "affine-loop-normalize{promote-single-iter}"},
    {"affine-loop-coalescing", 1},
    {"affine-parallelize", 2, "affine-parallelize{parallel-reductions}"},
    {"scf-parallel-loop-fusion", 6},
    {"scf-parallel-loop-tiling", 3, "scf-parallel-loop-tiling{parallel-loop-tile-sizes=2,3}"},
    {"scf-for-loop-range-folding", 2},
    {"scf-for-loop-peeling", 2},
    {"loop-invariant-code-motion", 2},
    {"fold-memref-alias-ops", 3},
    {"buffer-loop-hoisting", 1},
    {"promote-buffers-to-stack", 1},
    {"buffer-deallocation-pipeline", 2, "", false},
    {"int-range-optimizations", 2},
    {"cse", 1},
});
constexpr size_t kWaysToLoops = 3;

/// An option that is a list of passes.
struct PassList {
  std::string_view key;
  Stage stage;
  std::span<const Choice> choices;
  /// What runs if the option is left open.
  std::string_view usual = "none";

  const Choice& named(std::string_view name) const {
    std::string names;
    for (const Choice& choice : choices) {
      if (!name.empty() && (choice.name == name || choice.spelling == name)) return choice;
      names += fmt::format("{}, ", choice.name);
    }
    fail(ErrorKind::kBadInput, "{}: '{}' is unknown; join any of {}with +, or give none", key, name, names);
  }

  std::vector<std::string_view> names_in(std::string_view text) const {
    constexpr size_t kMostPasses = 64;
    std::vector<std::string_view> names;
    if (text == "none") return names;
    for (const auto name : std::views::split(text, '+')) names.push_back(named(std::string_view(name)).name);
    if (names.size() > kMostPasses) fail(ErrorKind::kBadInput, "{}: there may be at most {}", key, kMostPasses);
    return names;
  }

  std::vector<std::string_view> names_in(const Options& options) const {
    return names_in(options.contains(key) ? value_of(options, key) : usual);
  }
};

/// The usual TOSA passes are those of MLIR's own tosa-to-linalg-pipeline.
constexpr PassList kTosaList{"passes", Stage::kTosa, kTosaPasses,
                             "decompose+canonicalize+infer-shapes+make-broadcastable+fold"};
constexpr PassList kLinalgList{"linalg", Stage::kLinalg, kLinalgPasses};
constexpr PassList kLoopList{"loops", Stage::kLoops, kLoopPasses};

std::string text_of(const std::vector<std::string_view>& names) {
  return names.empty() ? "none" : fmt::to_string(fmt::join(names, "+"));
}

template <class Filter>
std::string_view draw_pass(std::span<const Choice> all, generators::Choices& choices, const Filter& filter) {
  std::vector<int> weights(all.size());
  std::ranges::transform(all, weights.begin(), [&](const Choice& each) { return filter(each.name) ? each.weight : 0; });
  return all[choices.weighted(weights)].name;
}

void draw_tosa_passes(Options& options, generators::Choices& choices) {
  std::vector<std::string_view> names(choices.between(1, 6));
  for (std::string_view& name : names) name = draw_pass(kTosaPasses, choices, [](auto) { return true; });
  options.emplace("passes", text_of(names));
}

void draw_linalg_passes(Options& options, generators::Choices& choices) {
  std::vector<std::string_view> names;
  for (int64_t left = choices.percent(40) ? choices.between(1, 4) : 0; left > 0; --left) {
    names.push_back(draw_pass(kLinalgPasses, choices, [&](auto name) { return std::ranges::count(names, name) == 0; }));
  }
  if (!names.empty()) options.emplace("linalg", text_of(names));
}

void draw_loop_passes(Options& options, generators::Choices& choices) {
  if (!choices.percent(20)) return;
  // The bounds of a tile's loops cannot be those of affine loops.
  const bool is_tiled = value_of(options, "linalg").contains(kTile) || value_of(options, "linalg").contains(kVectorize);
  const std::string_view way = draw_pass(std::span(kLoopPasses).first(kWaysToLoops), choices,
                                         [&](std::string_view name) { return name != kToAffine || !is_tiled; });
  std::vector<std::string_view> names{way};
  for (int64_t left = choices.between(1, 3); left > 0; --left) {
    names.push_back(draw_pass(std::span(kLoopPasses).subspan(kWaysToLoops), choices, [&](std::string_view name) {
      return std::ranges::count(names, name) == 0 && (!name.starts_with("affine") || way == kToAffine) &&
             (!name.starts_with("scf-parallel") || way == kToParallel);
    }));
  }
  options.emplace("loops", text_of(names));
}

Option option_for(const PassList& list, void (*draw)(Options&, generators::Choices&)) {
  // A reducer tries no passes at all, and then the list without each pass in turn.
  const auto fewer_passes = [&list](const Options& options) {
    const std::vector<std::string_view> names = list.names_in(options);
    const std::string none = list.usual == "none" ? "" : "none";
    std::vector<std::string> lists(names.empty() ? 0 : 1, none);
    for (int64_t i = std::ssize(names) - 1; i >= 0 && names.size() > 1; --i) {
      std::vector<std::string_view> fewer = names;
      fewer.erase(fewer.begin() + i);
      lists.push_back(text_of(fewer));
    }
    return lists;
  };
  return {.key = std::string(list.key),
          .parse = [&list](const std::string& given) { return text_of(list.names_in(given)); },
          .draw = draw,
          .plainer = fewer_passes};
}

/// Validates for all profiles and the extensions that MLIR can run. The dynamic one turns off some checks, so it is
/// enabled only if it is needed. Only negative tests are validated strictly: the dialect is deliberately laxer than the
/// specification, and at level 8K it refuses to pad any tensor above rank 3.
Pipeline validation_for(const tosa::Graph& graph) {
  const tosa::Parts needed = tosa::parts_needed(graph);
  if ((needed & kLacking) != 0) {
    unsupported("FP8 and the operators of the TOSA 1.1 draft, which MLIR cannot lower for a processor");
  }
  std::vector<std::string_view> names;
  for (const auto [part, name] : tosa::part_names()) {
    if ((part & tosa::part::kExtensions & (needed | ~(kLacking | tosa::part::kDynamic | tosa::part::kInt64))) != 0) {
      names.push_back(name);
    }
  }
  const bool is_strict = !tosa::verify(graph);
  return {{"tosa-attach-target", Stage::kValidation,
           fmt::format("tosa-attach-target{{{}level={} profiles=pro_int,pro_fp extensions={}}}",
                       (needed & tosa::part::kInt64) != 0 ? "specification_version=1.1.draft " : "",
                       is_strict ? "8k" : "none", fmt::join(names, ","))},
          {"tosa-validate", Stage::kValidation, is_strict ? "tosa-validate{strict-op-spec-alignment}" : ""}};
}

Pipeline conversion_for(const tosa::Graph& graph, std::string_view lower) {
  constexpr Stage kStage = Stage::kConversion;
  Pipeline passes{
      {"tosa-to-scf", kStage, "", true},
      {"tosa-to-linalg-named", kStage, lower == "hwcf" ? "tosa-to-linalg-named{prefer-conv2d-kernel-layout-hwcf}" : "",
       true},
      {"tosa-to-linalg", kStage, "", true},
      {"tosa-to-arith", kStage,
       fmt::format("tosa-to-arith{{include-apply-rescale{}}}", lower == "32-bit" ? " use-32-bit" : ""), true},
      {"tosa-to-tensor", kStage, "", true}};
  if (!graph.variables.empty()) passes.insert(passes.begin(), {"tosa-to-mlprogram", kStage});
  return passes;
}

bool has_type(const tosa::Graph& graph, bool (*test)(const tosa::DTypeInfo&)) {
  return std::ranges::any_of(all_graphs(graph), [&](const tosa::Graph* each) {
    return std::ranges::any_of(each->values, [&](const tosa::Value& value) { return test(info(value.type.dtype)); });
  });
}

/// Each pass costs time even where it finds nothing to do, so those that the program cannot need are left out.
Pipeline finishing_for(const tosa::Graph& graph, const Pipeline& optional) {
  const auto has = [&](std::string_view name) { return std::ranges::count(optional, name, &Pass::name) > 0; };
  const bool has_floats = has_type(graph, [](const tosa::DTypeInfo& type) { return type.is_float; });
  Pipeline passes;
  const auto add = [&](bool is_needed, std::string_view name, Stage stage, std::string_view settings = {}) {
    if (is_needed) passes.push_back({std::string(name), stage, fmt::format("{}{}", name, settings)});
  };
  constexpr Stage kBuffers = Stage::kBufferization;
  constexpr Stage kLlvm = Stage::kLlvm;
  add(std::ranges::any_of(optional, is_transform, &Pass::name), "symbol-dce", kBuffers);
  add(true, "canonicalize", kBuffers);
  add(true, "one-shot-bufferize", kBuffers,
      "{bufferize-function-boundaries allow-return-allocs-from-loops "
      "function-boundary-type-conversion=identity-layout-map}");
  add(has("buffer-deallocation-pipeline"), "convert-bufferization-to-memref", kLlvm);
  add(true, kToLoops, kLlvm);
  add(has(kVectorize), "convert-vector-to-scf", kLlvm);
  add(true, "expand-strided-metadata", kLlvm);
  add(true, "lower-affine", kLlvm);
  add(true, "convert-scf-to-cf", kLlvm);
  add(has(kVectorize), "convert-vector-to-llvm", kLlvm);
  add(has_floats || !optional.empty(), "arith-expand", kLlvm);
  add(has_floats, "convert-math-to-llvm", kLlvm);
  add(has_floats, "convert-math-to-libm", kLlvm);
  add(true, "convert-to-llvm", kLlvm);
  // This removes the casts and most of the buffers' descriptors, which makes the runner twice as quick.
  add(true, "canonicalize", kLlvm);
  return passes;
}

}  // namespace

std::vector<Option> pipeline_options() {
  return {option_for(kTosaList, draw_tosa_passes),
          {"lower", {"plain", "hwcf", "32-bit"}, {"plain", "plain", "hwcf", "32-bit"}, ""},
          option_for(kLinalgList, draw_linalg_passes),
          option_for(kLoopList, draw_loop_passes)};
}

Pipeline optional_passes(const Options& options) {
  Pipeline passes;
  for (const PassList* list : {&kTosaList, &kLinalgList, &kLoopList}) {
    for (const std::string_view name : list->names_in(options)) {
      const Choice& choice = list->named(name);
      const std::string spelling(choice.spelling.empty() ? name : choice.spelling);
      passes.push_back(is_transform(name) ? Pass{std::string(name), list->stage, pass_for_transform(name)}
                                          : Pass{spelling.substr(0, spelling.find('{')), list->stage, spelling,
                                                 choice.is_for_functions});
    }
  }
  return passes;
}

Pipeline pipeline_for(const tosa::Graph& graph, const Options& options) {
  Pipeline passes = optional_passes(options);
  // LLVM packs the elements of a vector, while each element of a buffer takes whole bytes. MLIR leaves it to its user
  // to keep such types out of vectors.
  if (has_type(graph,
               [](auto& type) { return type.dtype == tosa::DType::kBool || type.bits != 8 * type.storage.size; })) {
    std::erase_if(passes, [](const Pass& pass) { return pass.name == kVectorize; });
  }
  Pipeline general = passes;
  std::erase_if(general, std::not_fn(&Pass::is_general));
  if (general.size() < passes.size()) passes.push_back({"tosa-validate", Stage::kRevalidation});
  for (const Pipeline& part :
       {validation_for(graph), conversion_for(graph, value_of(options, "lower")), finishing_for(graph, general)}) {
    passes.insert(passes.end(), part.begin(), part.end());
  }
  std::ranges::stable_sort(passes, {}, &Pass::stage);
  return passes;
}

Pipeline up_to(Stage last, Pipeline pipeline) {
  std::erase_if(pipeline, [&](const Pass& pass) { return pass.stage > last; });
  return pipeline;
}

std::string spelling_of(std::span<const Pass> pipeline) {
  std::string text;
  bool is_nested = false;
  for (const Pass& pass : pipeline) {
    if (is_nested && !pass.is_for_functions) text += ")";
    if (!text.empty()) text += ",";
    if (!is_nested && pass.is_for_functions) text += "func.func(";
    is_nested = pass.is_for_functions;
    text += pass.spelling.empty() ? pass.name : pass.spelling;
  }
  return fmt::format("builtin.module({}{})", text, is_nested ? ")" : "");
}

}  // namespace tosafuzz::targets::mlir
