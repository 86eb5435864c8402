// The commands that take a compiled model or a driver payload: sim and show, and what profile does with one.

#include "cli/accuracy.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/data_set.h"
#include "cli/model.h"
#include "cli/output_folder.h"
#include "formats/c_array.h"
#include "formats/file.h"
#include "formats/npy.h"
#include "formats/paths.h"
#include "npu_sim/containers/tflite.h"
#include "npu_sim/isa/disassembler.h"
#include "npu_sim/isa/payload.h"
#include "profiling/profile.h"
#include "targets/runtime/inputs.h"
#include "targets/runtime/runtime.h"
#include "triage/witnesses.h"

namespace tosafuzz::cli {
namespace {

using npu_sim::Npu;

const Npu* chosen_npu(const Arguments& arguments) {
  return arguments.npu ? &npu_sim::npu_named(*arguments.npu) : nullptr;
}

/// Lists the conditions whose alternatives would change the outputs, each with its witnesses.
void add_witnesses(const std::function<npu_sim::Run(const npu_sim::Conditions&)>& run_varying, Report& report) {
  const npu_sim::Run usual = run_varying({});
  nlohmann::json& list = report.json["conditions"] = nlohmann::json::array();
  for (const std::string& condition : usual.evidence.conditions) {
    if (!triage::has_mattered(usual, run_varying({condition}))) continue;
    const triage::Testimony& testimony = triage::testimony_on(condition);
    report.text += fmt::format("{}: {}\n", condition, describe(testimony));
    list.push_back({{"name", condition},
                    {"for", testimony.in_favour},
                    {"against", testimony.against},
                    {"settled", testimony.is_settled()}});
  }
}

tosa::DataSet inputs_for(const Arguments& arguments, const npu_sim::Executable& model, uint64_t seed, Report& report) {
  check_input_count(arguments.inputs.size(), model.inputs.size());
  std::vector<tosa::Samples> inputs;
  std::vector<size_t> drawn;
  for (size_t i = 0; i < model.inputs.size(); ++i) {
    if (i < arguments.inputs.size()) {
      tosa::InputForm form = targets::form_of_input(model, i);
      form.takes_any_rank = form.takes_any_rank || arguments.truth;
      inputs.push_back(open_samples(arguments.inputs[i], form));
    } else {
      inputs.push_back(targets::drawn_samples(model, i, seed));
      drawn.push_back(i);
    }
  }
  tell_of_quantising(inputs);
  tell_of_drawn_inputs(drawn, seed);
  report.json["drawn_inputs"] = drawn;
  return tosa::DataSet(std::move(inputs));
}

targets::Runtime::Run invoke_on(targets::Runtime& runtime, const npu_sim::Executable& model,
                                std::span<const tosa::Tensor> inputs, const npu_sim::Options& options) {
  std::vector<Bytes> converted(inputs.size());
  std::vector<ByteView> views(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const NumberType type = model.inputs[i].type;
    const bool is_as_stored = type == info(inputs[i].dtype()).storage;
    views[i] = is_as_stored ? inputs[i].bytes() : converted[i] = frontends::to_bytes(type, inputs[i]);
  }
  return runtime.invoke(views, options);
}

targets::Runtime::Run sim_model(const Arguments& arguments, ByteView file, npu_sim::Options options, OutputFolder& out,
                                Report& report) {
  if (!arguments.regions.empty()) {
    fail(ErrorKind::kBadInput, "--region is for a driver payload; a compiled model takes --input");
  }
  const npu_sim::Executable model = with_context(arguments.path, [&] { return npu_sim::read_executable(file); });
  targets::Runtime runtime(model, chosen_npu(arguments), rounding_of(arguments, frontends::Rounding::kTflm));
  with_context(arguments.path, [&] { runtime.check_size(); });
  const tosa::DataSet data = inputs_for(arguments, model, options.noise_seed, report);
  const std::vector<int64_t> labels = read_labels(arguments, data.count());
  if (!labels.empty() && model.outputs.empty()) fail(ErrorKind::kBadInput, "--labels needs a model with an output");
  // Here --npu says what the stream is for, so another one is the user's mistake and not the stream's.
  for (const npu_sim::CompiledModel& part : model.npu_models) {
    const auto payload = attempt([&] { return npu_sim::parse_payload(part.payload); });
    if (payload) with_context(arguments.path, [&] { npu_of(*payload, chosen_npu(arguments)); });
  }

  const int64_t count = data.count().value_or(1);
  const tosa::DataSet::Reader next = data.from(0);
  OutputStacks stacks(out, "output", count);
  Accuracy accuracy(labels, labels.empty() ? Quantization() : model.outputs.front().quantization);
  InvocationProgress progress(count);
  targets::Runtime::Run all;
  std::vector<Array> outputs;
  for (int64_t k = 0; k < count; ++k) {
    progress.show(k);
    if (arguments.reset) runtime.reset();
    targets::Runtime::Run run = invoke_on(runtime, model, next(), options);
    options.trace = nullptr;
    all.evidence.append(run.evidence);
    if (run.error) {
      all.error = data.count() ? run.error->in(fmt::format("invocation {}", k)) : *run.error;
      all.reached = std::move(run.reached);
      return all;
    }
    outputs.clear();
    for (const npu_sim::ArenaTensor& output : model.outputs) {
      outputs.push_back({output.type, output.shape, std::move(run.outputs[outputs.size()])});
    }
    if (!labels.empty()) accuracy.add(outputs.front().type, outputs.front().data);
    if (data.count()) stacks.add(outputs);
  }
  report.json["outputs"] = nlohmann::json::array();
  if (data.count()) report.json["invocations"] = count;
  for (size_t i = 0; i < outputs.size(); ++i) {
    (data.count() ? add_stack : add_output)(report, out, model.outputs[i].name,
                                            data.count() ? stacks.beginnings()[i] : outputs[i], tosa::DType::kNone);
  }
  if (!labels.empty()) add_accuracy(report, "target", "the compiled model", accuracy.correct(), count);
  const auto run_varying = [&](const npu_sim::Conditions& varied) -> npu_sim::Run {
    runtime.reset();
    return invoke_on(runtime, model, data.from(0)(), {.noise_seed = options.noise_seed, .varied = varied});
  };
  if (arguments.witnesses) add_witnesses(run_varying, report);
  return all;
}

/// Lists what a run had computed when it met an operator that is not supported.
void add_reached(std::span<const targets::Runtime::NamedArray> reached, OutputFolder& out, Report& report) {
  for (size_t i = 0; i < reached.size(); ++i) {
    const auto& [name, array] = reached[i];
    nlohmann::json entry = describe_tensor(report, fmt::format("before it, {}", i), name, array);
    if (out) entry["file"] = out.write(fmt::format("before{}.npy", i), write_npy(array.type, array.shape, array.data));
    report.json["before"].push_back(std::move(entry));
  }
}

npu_sim::Run sim_payload(const Arguments& arguments, ByteView file, const npu_sim::Options& options, OutputFolder& out,
                         Report& report) {
  if (!arguments.inputs.empty() || arguments.witnesses || arguments.truth) {
    fail(ErrorKind::kBadInput, "{} is for a compiled model; a driver payload takes --region",
         arguments.witnesses ? "--witnesses"
         : arguments.truth   ? "--labels"
                             : "--input");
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
    before[index] = formats::read_file_or_array(formats::expand_home(region.substr(equals + 1)));
    memory[index] = npu_sim::Region(index, before[index]);
  }
  const Npu& npu = npu_of(payload, chosen_npu(arguments));
  if (const auto loaded = attempt([&] { return load_payload(file, &npu); }); !loaded) return {loaded.error()};
  npu_sim::Run run = run_commands(npu, payload.commands, memory, options);
  if (run.error) return run;

  for (const auto& [index, old] : before) {
    const ByteView bytes = memory[index].contents();
    int64_t changed = 0;
    for (size_t i = 0; i < old.size(); ++i) changed += old[i] != bytes[i] ? 1 : 0;
    report.text += fmt::format("region {}: {} of {} bytes changed\n", index, changed, old.size());
    nlohmann::json entry{{"region", index}, {"bytes", old.size()}, {"changed", changed}};
    if (out) entry["file"] = out.write(fmt::format("region{}.bin", index), bytes);
    report.json["regions"].push_back(std::move(entry));
  }
  return run;
}

/// A hazard decides the exit status even where the run then stops at a mode that is not modelled.
void add_evidence(const Arguments& arguments, const npu_sim::Run& run, Report& report) {
  const std::vector<triage::Violation> violations = triage::violations_of(run.evidence, run.error);
  for (size_t i = 0; i < violations.size(); ++i) {
    if (i < run.evidence.hazards.size()) report.text += describe(violations[i]) + "\n";
    if (fails_run(arguments, violations[i].assumptions)) report.status = ExitStatus::kFinding;
  }
  report.json["hazards"] = violations;
  report.json["rules"] = triage::names_of(run.evidence.relied.list());
  for (const npu_sim::Rule rule : run.evidence.relied.list()) {
    if (info(rule).basis == npu_sim::Basis::kSource) {
      report.text += fmt::format("note: this run relied on the unchecked rule {}\n", info(rule).name);
    }
  }
}

void list_tensors(Report& report, const char* role, const std::vector<npu_sim::ArenaTensor>& tensors) {
  nlohmann::json& list = report.json[fmt::format("{}s", role)];
  if (list.is_null()) list = nlohmann::json::array();
  for (const npu_sim::ArenaTensor& tensor : tensors) {
    report.text += fmt::format("# {} {} {}: {}{} at {}:{:#x}\n", role, list.size(), printable(tensor.name),
                               name_of(tensor.type), format_list(tensor.shape), tensor.region, tensor.offset);
    list.push_back({{"name", tensor.name},
                    {"dtype", name_of(tensor.type)},
                    {"shape", tensor.shape},
                    {"region", tensor.region},
                    {"offset", tensor.offset}});
    add_quantization(list.back(), tensor.quantization);
  }
}

void list_ends(Report& report, const char* role, const std::vector<npu_sim::ArenaTensor>& tensors) {
  nlohmann::json& list = report.json[fmt::format("model_{}s", role)] = nlohmann::json::array();
  for (const npu_sim::ArenaTensor& tensor : tensors) {
    nlohmann::json entry{{"name", tensor.name}, {"dtype", name_of(tensor.type)}, {"shape", tensor.shape}};
    report.text +=
        fmt::format("# model {} {} {}: {}{}{}\n", role, list.size(), printable(tensor.name), name_of(tensor.type),
                    format_list(tensor.shape), add_quantization(entry, tensor.quantization));
    list.push_back(std::move(entry));
  }
}

void list_commands(const Arguments& arguments, ByteView file, Report& report) {
  const npu_sim::Payload payload = npu_sim::parse_payload(file);
  // A payload that names no NPU is shown with the commands of the U65, which has all that the U55's operations use.
  npu_sim::Product product = npu_sim::Product::kU65;
  if (const Npu* chosen = chosen_npu(arguments); chosen != nullptr || payload.npu != nullptr) {
    const Npu& npu = npu_of(payload, chosen);
    product = npu.product;
    if (!report.json.contains("npu")) report.text.insert(0, fmt::format("# {}\n", npu.name));
    report.json["npu"] = npu.name;
  }
  nlohmann::json& commands = report.json["commands"];
  if (commands.is_null()) commands = nlohmann::json::array();
  for (const npu_sim::Command& command : npu_sim::decode_commands(payload.commands)) {
    if (arguments.brief && !command.is_operation()) continue;
    const std::string text = disassemble(command, product);
    report.text += fmt::format("{:#06x} {}{}\n", command.offset, command.is_operation() ? "" : "  ", text);
    commands.push_back({{"offset", command.offset},
                        {"code", command.code},
                        {"parameter", command.parameter},
                        {"data", command.data},
                        {"text", text}});
  }
}

}  // namespace

Report sim_command(const Arguments& arguments) {
  Report report;
  npu_sim::Options options{.noise_seed = parse_number("--seed", arguments.seed)};
  std::vector<std::string> trace;
  if (arguments.trace) options.trace = [&](const std::string& line) { trace.push_back(line); };

  OutputFolder out(arguments);
  const Bytes file = formats::read_file_or_array(arguments.path);
  if (npu_sim::container_of(file) == nullptr && !npu_sim::is_payload(file)) {
    fail(ErrorKind::kBadInput, "{}: {}", arguments.path,
         file.empty() ? "the file is empty" : "neither a compiled model (.tflite, .npz or .pte) nor a driver payload");
  }
  const targets::Runtime::Run run = npu_sim::is_payload(file)
                                        ? targets::Runtime::Run{sim_payload(arguments, file, options, out, report)}
                                        : sim_model(arguments, file, options, out, report);
  // A run that stops early still shows its hazards and its trace, which is when they are needed most.
  if (run.error) report = report_of(run.error->in(arguments.path));
  add_reached(run.reached, out, report);
  add_evidence(arguments, run, report);
  if (arguments.trace) {
    std::string lines;
    for (const std::string& line : trace) lines += line + "\n";
    report.text.insert(0, lines);
    report.json["trace"] = trace;
  }
  return report;
}

bool is_stream(ByteView file) {
  return formats::tflite::is_tflite(file) ? npu_sim::was_compiled(formats::tflite::parse(file))
                                          : npu_sim::container_of(file) != nullptr || npu_sim::is_payload(file);
}

nlohmann::json profile_stream(const Arguments& arguments, ByteView file, const targets::Estimator::Settings& settings) {
  Report unused;
  OutputFolder none{Arguments()};
  if (npu_sim::is_payload(file)) {
    npu_sim::CompiledModel model{.payload = {file.begin(), file.end()}};
    nlohmann::json profile = profiling::profile_stream(
        executable_of(std::move(model)), std::ssize(file), settings,
        [&](const npu_sim::Options& options) { return sim_payload(arguments, file, options, none, unused); });
    // A payload does not say how much memory it needs.
    for (const char* key : {"sram_bytes", "dram_bytes", "flash_bytes"}) profile.erase(key);
    return profile;
  }
  if (!arguments.regions.empty()) {
    fail(ErrorKind::kBadInput, "--region is for a driver payload; a compiled model takes --input");
  }
  const npu_sim::Executable model = npu_sim::read_executable(file);
  targets::Runtime runtime(model, chosen_npu(arguments));
  runtime.check_size();
  runtime.pass_over_unknown_steps();
  const tosa::DataSet data = inputs_for(arguments, model, parse_number("--seed", arguments.seed), unused);
  return profiling::profile_stream(model, std::ssize(file), settings,
                                   [&](const npu_sim::Options& options) -> npu_sim::Run {
                                     return invoke_on(runtime, model, data.from(0)(), options);
                                   });
}

Report show_stream(const Arguments& arguments, ByteView file) {
  Report report;
  if (npu_sim::is_payload(file)) {
    list_commands(arguments, file, report);
    return report;
  }
  const npu_sim::Executable executable = npu_sim::read_executable(file);
  list_ends(report, "input", executable.inputs);
  list_ends(report, "output", executable.outputs);
  for (const frontends::Layer* layer : cpu_layers(executable)) {
    const std::string name = name_of(*layer);
    report.text += fmt::format("# on the CPU: {}\n", printable(name));
    report.json["cpu_operators"].push_back(name);
  }
  for (const npu_sim::CompiledModel& model : executable.npu_models) {
    report.text += fmt::format("# {} bytes of constants, {} of scratch, {} of fast scratch\n", model.constants.size(),
                               model.scratch_size, model.fast_scratch_size);
    list_tensors(report, "input", model.inputs);
    list_tensors(report, "output", model.outputs);
    if (!model.payload.empty()) list_commands(arguments, model.payload, report);
  }
  return report;
}

}  // namespace tosafuzz::cli
