#include "fuzz/parsers.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <ranges>

#include "formats/c_array.h"
#include "formats/file.h"
#include "formats/flexbuffer.h"
#include "formats/json.h"
#include "formats/labels.h"
#include "formats/limits.h"
#include "formats/npy.h"
#include "formats/pickle.h"
#include "frontends/tflite.h"
#include "fuzz/campaign_state.h"
#include "fuzz/checkpoint.h"
#include "fuzz/settings.h"
#include "generators/data.h"
#include "npu_sim/isa/codes.h"
#include "npu_sim/isa/disassembler.h"
#include "npu_sim/isa/payload.h"
#include "npu_sim/isa/u85_weights.h"
#include "npu_sim/isa/weight_codec.h"
#include "npu_sim/simulator.h"
#include "npu_sim/timing/bus.h"
#include "oracle/oracle.h"
#include "reports/checks.h"
#include "reports/dashboard.h"
#include "results/merge.h"
#include "targets/command/declaration.h"
#include "targets/evidence/crash_reports.h"
#include "targets/evidence/symbols.h"
#include "tosa/mlir/text.h"
#include "tosa/samples.h"
#include "tosa/serializer/serializer.h"
#include "tosa/tensor_file.h"
#include "tosa/text.h"
#include "tosa/verifier.h"
#include "tracker/store.h"
#include "triage/finding.h"
#include "triage/judge.h"

namespace tosafuzz::fuzz {
namespace {

/// Larger tensors are skipped, since legal work on them can take minutes and a timeout must mean a bug.
constexpr int64_t kMaxElements = 1 << 14;

void insist(bool condition, std::string_view what) {
  if (condition) return;
  fmt::print(stderr, "{}\n", what);
  std::abort();
}

bool is_small(const tosa::Graph* graph) {
  const auto is_few = [](const auto& held) { return held.type.size() <= kMaxElements; };
  return std::ranges::all_of(graph->values, is_few) && std::ranges::all_of(graph->variables, is_few);
}

/// Whether the graph has no operator that could run for long. The graph must be valid.
bool is_quick(const tosa::Graph* graph) {
  return std::ranges::none_of(graph->nodes, [&](const tosa::Node& node) {
    return node.op == tosa::Op::kWhileLoop || element_count(node.attributes.kernel) > 1024 ||
           (info(node.op).family == tosa::Family::kFft && graph->type(node.output()).size() > 256);
  });
}

bool feed_graph(const Result<tosa::Graph>& graph) {
  if (!graph) return false;
  const bool valid = tosa::verify(*graph).has_value();
  if (!std::ranges::all_of(all_graphs(*graph), is_small)) return true;
  const std::string text = print_graph(*graph);
  if (!valid) return true;
  insist(same_graph(*graph, tosa::parse_graph(text)), "printing and parsing changed the graph");
  if (!std::ranges::all_of(all_graphs(*graph), is_quick)) return true;

  tosa::Case model{*graph};
  model.inputs.resize(graph->inputs.size());
  const std::vector<tosa::Tensor> inputs = generators::complete_inputs(model, 0);
  if (const auto expected = oracle::run(*graph, inputs)) {
    const triage::Outcome outcome =
        triage::judge(*targets::make_target("builtin"), {{*graph, inputs, *expected}}, kernels::Path::kVector);
    insist(!outcome.failed(), outcome.detail);
  }
  return true;
}

std::vector<npu_sim::Command> disassembled(const npu_sim::Payload& payload) {
  std::vector<npu_sim::Command> commands = npu_sim::decode_commands(payload.commands);
  for (const npu_sim::Command& command : commands) {
    for (const npu_sim::Product product : {npu_sim::Product::kU65, npu_sim::Product::kU85}) {
      insist(!disassemble(command, product).empty(), "no text");
    }
  }
  return commands;
}

bool sets_a_large_size(const npu_sim::Command& command) {
  const std::string_view name = name_of(npu_sim::Code{command.code}, npu_sim::Product::kU65);
  return name.ends_with("_M1") && command.parameter >= (name.starts_with("KERNEL") ? 12 : 64);
}

bool feed_container(const npu_sim::Container& container, ByteView bytes) {
  return attempt([&] {
           const npu_sim::Executable executable = container.read(bytes);
           for (const auto& model : executable.npu_models) disassembled(npu_sim::parse_payload(model.payload));
         })
      .has_value();
}

}  // namespace

bool feed_pipeline(ByteView bytes) {
  generators::ByteChoices choices(bytes);
  const targets::TargetPtr target = targets::make_target("builtin")->draw_options(choices);
  triage::TestCase test{generate_for_target(choices, target->support())};
  const triage::Outcome outcome = judge_widely(*target, test, {.count = 1, .seed = choices.seed()});
  if (outcome.failed()) {
    insist(false, fmt::format("{}: {}\n{}", target->name(), outcome.detail, print_graph(test.graph, 16)));
  }
  return outcome.stage == "simulator";
}

bool feed_tosa(ByteView bytes) {
  return feed_graph(attempt([&] { return tosa::deserialize({bytes.begin(), bytes.end()}); }));
}

bool feed_text(ByteView bytes) {
  // read_graph() could start an installed MLIR.
  if (tosa::is_mlir(as_text(bytes))) return feed_mlir(bytes);
  return feed_graph(attempt([&] { return tosa::read_graph({bytes.begin(), bytes.end()}).graph; }));
}

bool feed_mlir(ByteView bytes) {
  return feed_graph(attempt([&] { return tosa::parse_mlir(as_text(bytes)); }));
}

bool feed_npy(ByteView bytes) {
  const auto array = attempt([&] { return formats::parse_npy(bytes); });
  if (!array) return false;
  insist(formats::parse_npy(write_npy(array->type, array->shape, array->data)).data == array->data, "the data changed");
  const auto wider = attempt([&] { return convert(*array, {'i', 8}, array->shape); });
  insist(!wider || std::ssize(wider->data) == 8 * element_count(array->shape), "conversion changed the size");
  return true;
}

bool feed_tensor(ByteView bytes) {
  bool accepted = false;
  for (const tosa::DType dtype : {tosa::DType::kBool, tosa::DType::kInt4, tosa::DType::kInt48, tosa::DType::kBf16,
                                  tosa::DType::kFp8E4M3, tosa::DType::kFp32}) {
    for (const Shape& shape : {Shape{-1}, Shape{-1, -1}}) {
      const auto tensor =
          attempt([&] { return tosa::parse_tensor({bytes.begin(), bytes.end()}, ".json", {dtype, shape}); });
      insist(!tensor || tensor->size() <= std::ssize(bytes), "the tensor has more elements than its file has bytes");
      accepted = accepted || tensor;
    }
  }
  return accepted;
}

bool feed_description(ByteView bytes) {
  return attempt([&] { return tosa::parse_description(as_text(bytes)); }).has_value();
}

bool feed_finding(ByteView bytes) {
  static const tosa::Graph graph =
      tosa::parse_graph("input %x: i32[2] %a: i32[2] = ABS(%x) %b: i32[2] = ADD(%a, %x) output(%b)");
  return attempt([&] {
           const triage::Finding finding = triage::parse_finding(as_text(bytes));
           first_bad_release(finding);
           for (const triage::Trigger& trigger : finding.triggers) {
             find_trigger(trigger, *triage::dataflow_of(graph), 2);
           }
         })
      .has_value();
}

bool feed_summary(ByteView bytes) {
  const auto summary = attempt([&] { return results::parse_summary(as_text(bytes)); });
  if (!summary) return false;
  const reports::CheckList checks = reports::checks_of(*summary);
  insist(!to_junit(checks).contains('\0') && !to_markdown(checks).contains('<'), "text from the file became markup");
  return true;
}

bool feed_bench(ByteView bytes) {
  const auto bench = attempt([&] { return reports::parse_bench(as_text(bytes)); });
  if (!bench) return false;
  reports::History history(std::nullopt);
  history.add(*bench);
  insist(bench_json(history.benches(1).at(0)) == bench_json(*bench), "the history changed the run");
  insist(dashboard_data(history, nullptr).at("benches").size() == 1, "the run is not drawn");
  return true;
}

bool feed_dashboard(ByteView bytes) {
  constexpr std::array kFiles{"summary.json", "coverage.json", "timing.json", "known.json",     "finding.json",
                              "desc.json",    "test.tosa",     "input_0.npy", "expected_0.npy", "actual_0.npy"};
  constexpr size_t kFirstOfFinding = 4;
  const formats::TemporaryFolder folder;
  const formats::ScopedLimits small("tensor=1M,memory=16M");
  const std::filesystem::path night = folder.path() / "night";
  const std::filesystem::path out = folder.path() / "out";
  const auto is_whole = attempt([&] {
    std::filesystem::path finding;
    size_t index = 0;
    for (const auto part : std::views::split(as_text(bytes), std::string_view("\n-- next --\n"))) {
      const std::string_view text(part);
      if (index == 0) {
        const results::Summary summary = results::parse_summary(text);
        finding = night / "findings" / (summary.findings.empty() ? "none" : summary.findings.front().name);
      }
      formats::write_file((index < kFirstOfFinding ? night : finding) / kFiles.at(index), as_bytes(text));
      if (++index == kFiles.size()) break;
    }
    const results::Summary merged = results::merge(std::array{night}, out);
    const reports::FullRun run = reports::full_run(merged, out);
    reports::History history(std::nullopt);
    history.add(run);
    insist(dashboard_data(history, &run.run).at("runs").size() == 1, "the run is not drawn");
    return merged.missing.empty() &&
           std::ranges::none_of(run.views, [](const auto& each) { return each.second.contains("problem"); });
  });
  for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
    insist(entry.path() == night || entry.path() == out, "a file was written outside the output folder");
  }
  return is_whole.value_or(false);
}

bool feed_history(ByteView bytes) {
  const formats::TemporaryFolder folder;
  const std::filesystem::path file = folder.path() / tracker::kStoreFile;
  formats::write_file(file, bytes);
  const auto as_history = [&] {
    const reports::History history(file);
    history.check();
    formats::compact_text(dashboard_data(history, nullptr));
    return history.is_of_store();
  };
  const Result<bool> is_store = attempt(as_history);
  if (!is_store || !*is_store) return is_store.has_value();
  return attempt([&] { tracker::Store(folder.path(), tracker::Store::Access::kWrite).commit(); }).has_value();
}

bool feed_checkpoint(ByteView bytes) {
  const Campaign campaign{.targets = {targets::make_target("oracle")}};
  const auto repacked = [&](const std::string& state) { return CampaignState(campaign, state).pack(); };
  try {
    const std::string state = repacked(formats::unpack<Checkpoint>(as_text(bytes)).state);
    insist(repacked(state) == state, "the state changed");
    return true;
  } catch (const std::exception&) {
    // tosafuzz relies on the checksum to reject damaged checkpoints, so any exception is acceptable here.
    return false;
  }
}

bool feed_crash_report(ByteView bytes) {
  targets::CodeTrace trace;
  read_report(as_text(bytes), trace);
  insist(trace.caught_by.empty() == trace.report.empty(), "a check without a report");
  insist(targets::short_name(as_text(bytes)).size() <= bytes.size(), "the name grew");
  return !targets::python_frames(as_text(bytes)).empty() || !trace.report.empty();
}

bool feed_limits(ByteView bytes) {
  const std::string usual = formats::current_limits();
  const auto changed = attempt([&] {
    const formats::ScopedLimits given(as_text(bytes));
    return formats::current_limits();
  });
  insist(formats::current_limits() == usual, "the limits were not put back");
  if (!changed) return false;
  const formats::ScopedLimits again(*changed);
  insist(formats::current_limits() == *changed, "the limits changed");
  return true;
}

bool feed_system(ByteView bytes) {
  namespace timing = npu_sim::timing;
  const npu_sim::Npu& npu = npu_sim::all_npus().back();
  const auto system = attempt([&] { return timing::parse_system(as_text(bytes), timing::default_system(npu)); });
  if (!system) return false;
  for (const timing::MemoryTiming& memory : {system->sram, system->external}) {
    timing::Bus bus(memory, timing::Constants(npu), /*is_sram=*/false);
    const timing::Time end = timing::Channel(1024).read(bus, bus.traffic_of_stream(4096), 0, 0, 0);
    insist(end > static_cast<double>(memory.read_latency) && end < 1e12, "a transfer takes an impossible time");
  }
  return true;
}

bool feed_settings(ByteView bytes) {
  const auto settings = attempt([&] { return parse_settings(as_text(bytes)); });
  insist(!settings || parse_settings(print_settings(*settings)) == *settings, "the settings changed");
  return settings.has_value();
}

bool feed_declaration(ByteView bytes) {
  const auto declared = attempt([&] { return targets::parse_declaration(as_text(bytes)); });
  insist(!declared || !declared->support.forms.empty(), "it supports nothing");
  return declared.has_value();
}

bool feed_tflite(ByteView bytes) { return feed_container(npu_sim::kTfliteContainer, bytes); }

bool feed_network(ByteView bytes) {
  const auto lowered = attempt([&] {
    frontends::Network network = frontends::read_tflite(bytes);
    // Skip large models. Integer constants count too, since they can be sizes from which the importer builds lists.
    for (const frontends::TensorInfo& tensor : network.tensors) {
      const bool is_list =
          tensor.data && tensor.type.size >= 4 && tensor.type.kind == 'i' && tensor.quantization.scales.empty();
      if (element_count(tensor.shape) > kMaxElements ||
          (is_list && std::ranges::any_of(tensor.values(), [](int64_t value) { return value > 256; }))) {
        unsupported("a large model");
      }
    }
    describe(network);
    return lower(std::move(network));
  });
  if (!lowered) return false;
  const Result<void> verdict = tosa::verify(lowered->graph);
  insist(verdict || verdict.error().kind() != ErrorKind::kInvalid, "the imported graph is invalid");
  if (!verdict || !is_quick(&lowered->graph) ||
      std::ranges::any_of(lowered->graph.values,
                          [](const tosa::Value& value) { return value.type.size() > 8 * kMaxElements; })) {
    return true;
  }
  tosa::Case model{lowered->graph};
  model.inputs.resize(model.graph.inputs.size());
  std::ignore = oracle::run(model.graph, generators::complete_inputs(model, 0));
  return true;
}

bool feed_npz(ByteView bytes) { return feed_container(npu_sim::kNpzContainer, bytes); }

bool feed_pte(ByteView bytes) {
  if (!feed_container(npu_sim::kPteContainer, bytes)) return false;
  const frontends::Network host = npu_sim::kPteContainer.read(bytes).host;
  const auto is_few = [](const frontends::TensorInfo& tensor) { return element_count(tensor.shape) <= kMaxElements; };
  for (size_t index = 0; index < host.layers.size() && std::ranges::all_of(host.tensors, is_few); ++index) {
    std::ignore = attempt([&] { lower(part_of(host, {&index, 1}).network); });
  }
  return true;
}

bool feed_c_array(ByteView bytes) {
  const auto array = attempt([&] { return formats::parse_c_array(as_text(bytes)); });
  if (!array) return false;
  insist(formats::parse_c_array(fmt::format("char a[] = {{{}}};", fmt::join(*array, ","))) == *array,
         "the bytes changed");
  return true;
}

bool feed_labels(ByteView bytes) {
  const auto labels =
      attempt([&] { return formats::parse_labels(as_text(bytes), std::array<std::string, 2>{"a.npy", "b.npy"}); });
  insist(!labels || formats::parse_labels(fmt::to_string(fmt::join(*labels, "\n"))) == *labels, "the labels changed");
  return labels.has_value();
}

bool feed_flexbuffer(ByteView bytes) {
  return formats::flexbuffer_integer(bytes) || formats::flexbuffer_entry(bytes, "num_classes");
}

bool feed_samples(ByteView bytes) {
  const formats::TemporaryFolder folder;
  const formats::ScopedLimits small("tensor=1M,memory=16M");
  const tosa::InputForm form{{tosa::DType::kInt8, {1, 3}}, tosa::Sign::kSigned, {{0.5F}, {-3}}};
  bool accepted = false;
  for (const std::filesystem::path& file : {folder.path() / "set.npy", folder.path() / "set.npz"}) {
    formats::write_file(file, bytes);
    const auto read_all = [&] {
      const tosa::Samples samples = tosa::open_samples(file, form);
      const tosa::Samples::Reader next = samples.from(0);
      for (int64_t k = 0; k < std::min<int64_t>(samples.count.value_or(1), 100); ++k) {
        insist(next().type() == form.type, "a sample has another type than the input");
      }
    };
    accepted = attempt(read_all) || accepted;
  }
  return accepted;
}

bool feed_pickle(ByteView bytes) {
  return attempt([&] { return !formats::pickled_arrays(bytes, "zero_point").empty(); }).value_or(false);
}

bool feed_commands(ByteView bytes) {
  return attempt([&] {
           const npu_sim::Payload payload = npu_sim::parse_payload(bytes);
           if (std::ranges::any_of(disassembled(payload), sets_a_large_size)) return;
           npu_sim::Memory memory = npu_sim::empty_memory();
           // The bytes after the commands become region 0, so that the fuzzer can reach weight streams too.
           Bytes constants(std::to_address(payload.commands.end()), std::to_address(bytes.end()));
           memory[0] = {0, std::move(constants)};
           memory[1] = npu_sim::Region::of_noise(1, 4 * kMaxElements, 0);
           const formats::ScopedLimits few("commands=4096");
           const npu_sim::Run run =
               run_commands(npu_of(payload, nullptr), payload.commands, memory, {.trace = [](const std::string&) {}});
           if (run.error) throw Error(*run.error);
         })
      .has_value();
}

bool feed_weights(ByteView bytes) {
  const auto weights = attempt([&] { return npu_sim::decode_weights(bytes, 4 * kMaxElements); });
  if (!weights) return false;
  insist(npu_sim::decode_weights(npu_sim::encode_weights(*weights), weights->size()) == *weights,
         "the weights changed");
  return true;
}

bool feed_fast_weights(ByteView bytes) {
  const auto weights = attempt([&] { return npu_sim::u85::decode_fast_weights(bytes, 4 * kMaxElements); });
  if (!weights) return false;
  insist(std::ranges::all_of(*weights, [](int16_t weight) { return std::abs(weight) <= npu_sim::kMaxWeight; }),
         "a weight is too large");
  return true;
}

}  // namespace tosafuzz::fuzz
