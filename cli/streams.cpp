// The commands that take a compiled model or a driver payload: sim and show.

#include "cli/arguments.h"
#include "cli/commands.h"
#include "formats/file.h"
#include "formats/noise.h"
#include "formats/tflite.h"
#include "npu_sim/isa/payload.h"
#include "npu_sim/isa/u55_disassembler.h"
#include "npu_sim/simulator.h"

namespace tosafuzz::cli {
namespace {

using npu_sim::Npu;

const Npu* chosen_npu(const Arguments& arguments) {
  return arguments.npu ? &npu_sim::npu_named(*arguments.npu) : nullptr;
}

void sim_model(const Arguments& arguments, ByteView file, const npu_sim::Options& options, Report& report) {
  if (!arguments.regions.empty()) {
    fail(ErrorKind::kBadInput, "--region is for a driver payload; a .tflite file takes --input");
  }
  const npu_sim::CompiledModel model =
      with_context(arguments.path, [&] { return npu_sim::read_compiled_tflite(file); });
  check_input_count(arguments.inputs.size(), model.inputs.size());
  std::vector<Bytes> inputs;
  for (const npu_sim::ArenaTensor& input : model.inputs) {
    const size_t index = inputs.size();
    if (index < arguments.inputs.size()) {
      inputs.push_back(formats::read_array(arguments.inputs[index], input.type, input.shape).data);
    } else {
      // The simulator's own noise has the first few seeds that derive from this one.
      formats::Noise(formats::derive_seed(~options.noise_seed, index)).fill(inputs.emplace_back(input.bytes()));
    }
  }
  const std::vector<ByteView> views(inputs.begin(), inputs.end());
  const Npu* npu = chosen_npu(arguments);
  std::vector<Bytes> outputs =
      with_context(arguments.path, [&] { return value_or_throw(run_model(model, views, options, npu)); });
  report.json["outputs"] = nlohmann::json::array();
  for (size_t i = 0; i < outputs.size(); ++i) {
    const npu_sim::ArenaTensor& output = model.outputs[i];
    add_output(report, arguments.out, output.name, {output.type, output.shape, std::move(outputs[i])});
  }
}

void sim_payload(const Arguments& arguments, ByteView file, const npu_sim::Options& options, Report& report) {
  if (!arguments.inputs.empty()) {
    fail(ErrorKind::kBadInput, "--input is for a .tflite file; a driver payload takes --region");
  }
  if (arguments.regions.empty()) {
    fail(ErrorKind::kBadInput, "a driver payload needs its memory: give --region K=FILE for each region");
  }
  const npu_sim::Payload payload = with_context(arguments.path, [&] { return npu_sim::parse_payload(file); });
  npu_sim::Memory memory = npu_sim::empty_memory();
  std::map<int, Bytes> before;
  for (const std::string& region : arguments.regions) {
    const size_t equals = region.find('=');
    if (equals == std::string::npos) fail(ErrorKind::kBadInput, "--region needs K=FILE, not '{}'", region);
    const auto index =
        static_cast<int>(parse_number("--region", region.substr(0, equals), 0, npu_sim::kRegionCount - 1));
    if (before.contains(index)) fail(ErrorKind::kBadInput, "--region {} is given twice", index);
    before[index] = formats::read_file(region.substr(equals + 1));
    memory[index] = npu_sim::Region(npu_sim::region_name(index), before[index]);
  }
  value_or_throw(run_commands(npu_of(payload, chosen_npu(arguments)), payload.commands, memory, options));

  for (const auto& [index, old] : before) {
    const ByteView bytes = memory[index].contents();
    int64_t changed = 0;
    for (size_t i = 0; i < old.size(); ++i) changed += old[i] != bytes[i] ? 1 : 0;
    report.text += fmt::format("region {}: {} of {} bytes changed\n", index, changed, old.size());
    nlohmann::json entry{{"region", index}, {"bytes", old.size()}, {"changed", changed}};
    if (arguments.out) {
      const std::filesystem::path path = std::filesystem::path(*arguments.out) / fmt::format("region{}.bin", index);
      formats::write_file(path, bytes);
      entry["file"] = path.string();
    }
    report.json["regions"].push_back(std::move(entry));
  }
}

void list_tensors(Report& report, const char* role, const std::vector<npu_sim::ArenaTensor>& tensors) {
  nlohmann::json& list = report.json[fmt::format("{}s", role)] = nlohmann::json::array();
  for (const npu_sim::ArenaTensor& tensor : tensors) {
    report.text += fmt::format("# {} {} {}: {}{} at {}:{:#x}\n", role, list.size(), printable(tensor.name),
                               name_of(tensor.type), format_list(tensor.shape), npu_sim::kScratchRegion, tensor.offset);
    list.push_back(
        {{"name", tensor.name}, {"dtype", name_of(tensor.type)}, {"shape", tensor.shape}, {"offset", tensor.offset}});
  }
}

}  // namespace

Report sim_command(const Arguments& arguments) {
  Report report;
  npu_sim::Options options{.noise_seed = parse_number("--seed", arguments.seed)};
  std::vector<std::string> trace;
  if (arguments.trace) options.trace = [&](const std::string& line) { trace.push_back(line); };

  const Bytes file = formats::read_file(arguments.path);
  if (!formats::tflite::is_tflite(file) && !npu_sim::is_payload(file)) {
    fail(ErrorKind::kBadInput, "{}: {}", arguments.path,
         file.empty() ? "the file is empty" : "neither a compiled .tflite model nor a driver payload");
  }
  // A run that stops early still shows its trace, which is when it is needed most.
  const Result<void> ran =
      attempt([&] { (npu_sim::is_payload(file) ? sim_payload : sim_model)(arguments, file, options, report); });
  if (!ran) report = report_of(ran.error());
  if (arguments.trace) {
    std::string lines;
    for (const std::string& line : trace) lines += line + "\n";
    report.text.insert(0, lines);
    report.json["trace"] = trace;
  }
  return report;
}

Report show_stream(const Arguments& arguments, ByteView file) {
  Report report;
  npu_sim::CompiledModel model;
  if (!npu_sim::is_payload(file)) {
    model = npu_sim::read_compiled_tflite(file);
    report.text = fmt::format("# {} bytes of constants, {} of scratch, {} of fast scratch\n", model.constants.size(),
                              model.scratch_size, model.fast_scratch_size);
    list_tensors(report, "input", model.inputs);
    list_tensors(report, "output", model.outputs);
    file = model.payload;
  }
  const npu_sim::Payload payload = npu_sim::parse_payload(file);
  // The U55 and U65 share their commands, so a payload that names no NPU can be shown all the same.
  if (const Npu* chosen = chosen_npu(arguments); chosen != nullptr || payload.npu != nullptr) {
    const Npu& npu = npu_of(payload, chosen);
    if (npu.product == npu_sim::Product::kU85) npu_sim::not_modelled("the Ethos-U85");
    report.text.insert(0, fmt::format("# {}\n", npu.name));
    report.json["npu"] = npu.name;
  }
  nlohmann::json& commands = report.json["commands"] = nlohmann::json::array();
  for (const npu_sim::Command& command : npu_sim::decode_commands(payload.commands)) {
    if (arguments.brief && !command.is_operation()) continue;
    const std::string text = npu_sim::u55::disassemble(command);
    report.text += fmt::format("{:#06x} {}{}\n", command.offset, command.is_operation() ? "" : "  ", text);
    commands.push_back({{"offset", command.offset},
                        {"code", command.code},
                        {"parameter", command.parameter},
                        {"data", command.data},
                        {"text", text}});
  }
  return report;
}

}  // namespace tosafuzz::cli
