// The commands that take one graph: run, compile, convert and show.

#include <algorithm>
#include <ranges>

#include "cli/accuracy.h"
#include "cli/commands.h"
#include "cli/data_set.h"
#include "cli/model.h"
#include "cli/output_folder.h"
#include "cli/scope.h"
#include "compiler/ethosu/compiler.h"
#include "formats/c_array.h"
#include "formats/encoding.h"
#include "formats/file.h"
#include "npu_sim/containers/tflite.h"
#include "npu_sim/isa/codes.h"
#include "npu_sim/isa/payload.h"
#include "oracle/bounds/acceptance.h"
#include "oracle/oracle.h"
#include "oracle/prepared.h"
#include "targets/builtin.h"
#include "tosa/mlir/text.h"
#include "tosa/open_shapes.h"
#include "tosa/text.h"
#include "tosa/verifier.h"
#include "triage/compare.h"

namespace tosafuzz::cli {
namespace {

Report run_data_set(const Arguments& arguments, const Model& model, std::span<const int64_t> labels,
                    OutputFolder& out) {
  const tosa::Graph& graph = model.stored.graph;
  const int64_t count = model.data.count().value_or(1);
  const oracle::Prepared prepared = value_or_throw(oracle::Prepared::make(graph, level_of(arguments)));
  const int threads = arguments.jobs ? jobs_of(arguments) : 1;
  const tosa::DataSet::Reader next = model.data.from(0);
  OutputStacks stacks(out, "output", count);
  Accuracy accuracy(labels, model.score_quantization());
  InvocationProgress progress(count);
  oracle::State state;
  for (int64_t k = 0; k < count; ++k) {
    progress.show(k);
    if (arguments.reset) state.clear();
    const Result<std::vector<tosa::Tensor>> outputs = prepared.run(next(), threads, &state);
    if (!outputs) throw outputs.error().in(fmt::format("invocation {}", k));
    const std::vector<Array> arrays = model.arrays_of(*outputs);
    if (!labels.empty()) accuracy.add(arrays.front().type, arrays.front().data);
    stacks.add(arrays);
  }
  Report report{.text = fmt::format("valid, in {} invocations\n", count),
                .json = {{"verdict", "valid"},
                         {"compared", 0},
                         {"drawn_inputs", model.drawn},
                         {"invocations", count},
                         {"outputs", nlohmann::json::array()}}};
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const tosa::Value& output = graph.values[graph.outputs[i]];
    add_stack(report, out, output.name, stacks.beginnings()[i], output.type.dtype);
  }
  if (!labels.empty()) add_accuracy(report, "model", "the model", accuracy.correct(), count);
  return report;
}

Report run_valid(const Arguments& arguments) {
  OutputFolder out(arguments);
  const Model loaded = load_model(arguments, Use::kOnOracle);
  const std::vector<int64_t> labels = read_labels(arguments, loaded.data.count());
  if (loaded.is_data_set) return run_data_set(arguments, loaded, labels, out);
  const auto& [model, inputs, has_own_inputs, drawn, data, is_data_set] = loaded;
  const tosa::Graph& graph = model.graph;
  const int64_t compared = has_own_inputs ? model.expected_count() : 0;
  const std::vector<tosa::Tensor> outputs = value_or_throw(
      oracle::run(graph, inputs, oracle::Path::kVector, level_of(arguments), arguments.jobs ? jobs_of(arguments) : 1));

  Report report{
      .text = "valid\n",
      .json = {
          {"verdict", "valid"}, {"compared", compared}, {"drawn_inputs", drawn}, {"outputs", nlohmann::json::array()}}};
  for (size_t i = 0; i < outputs.size(); ++i) {
    const formats::NumberType type = model.output_types[i];
    add_output(report, out, graph.values[graph.outputs[i]].name,
               {type, outputs[i].shape(), frontends::to_bytes(type, outputs[i])}, outputs[i].dtype());
  }
  if (compared == 0) {
    if (model.has_expected_files) {
      report.text += "the expected files were not compared: the inputs are not the case's own\n";
    }
    return report;
  }
  const triage::Reference reference{graph, inputs, outputs, {model.compliance, level_of(arguments)}};
  if (const auto mismatch = triage::flaw_in_files(reference, model.expected)) {
    report.status = ExitStatus::kFinding;
    report.json["mismatch"] = *mismatch;
    report.text += fmt::format("mismatch: {}\n", *mismatch);
  } else {
    report.text += fmt::format("{} of {} outputs have an expected file, and {}\n", compared, outputs.size(),
                               oracle::has_error_bounds(graph) ? "it is within the bounds" : "equal it");
  }
  return report;
}

int64_t kernel_operations(const npu_sim::CompiledModel& model) {
  return std::ranges::count_if(
      npu_sim::decode_commands(npu_sim::parse_payload(model.payload).commands),
      [](const npu_sim::Command& command) { return npu_sim::is_kernel(npu_sim::Code{command.code}); });
}

Report show_graph(tosa::Reading reading, bool brief) {
  const std::string_view layout = reading.layout;
  const bool is_upgraded = !layout.empty() && !reading.is_current();
  const tosa::Graph graph = graph_of(std::move(reading));
  Report report{.text = print_graph(graph, brief ? 8 : INT64_MAX)};
  if (is_upgraded) report.text += fmt::format("# upgraded from layout {}\n", layout);
  const auto ends = [&](const std::vector<tosa::ValueId>& ids) {
    nlohmann::json list = nlohmann::json::array();
    for (const tosa::ValueId id : ids) {
      list.push_back(
          {{"name", graph.values[id].name}, {"type", name_of(graph.type(id).dtype)}, {"shape", graph.type(id).shape}});
    }
    return list;
  };
  nlohmann::json operators = nlohmann::json::array();
  for (const tosa::Node& node : graph.nodes) {
    operators.push_back({{"op", name_of(node.op)}, {"inputs", ends(node.inputs)}, {"outputs", ends(node.outputs)}});
  }
  report.json = {{"inputs", ends(graph.inputs)},
                 {"operators", operators},
                 {"outputs", ends(graph.outputs)},
                 {"text", report.text}};
  if (!layout.empty()) report.json["layout"] = layout;
  return report;
}

/// Shows a model of another format: its own operators as comments, and then its import, if it has one.
Report show_imported(const frontends::SourceFormat& format, ByteView file, const Arguments& arguments) {
  const frontends::Listing listing =
      with_context(arguments.path, [&] { return format.list != nullptr ? format.list(file) : frontends::Listing(); });
  const std::string& layers = listing.text;
  const auto imported = attempt([&] { return frontends::load_graph(arguments.path, {}, rounding_of(arguments)); });
  Report report = imported ? show_graph(*imported, arguments.brief) : report_of(imported.error());
  std::string comments;
  for (const auto& [role, tensors] : {std::pair("input", &listing.inputs), std::pair("output", &listing.outputs)}) {
    nlohmann::json& entries = report.json[fmt::format("{}s", role)];
    for (size_t i = 0; i < tensors->size(); ++i) {
      const frontends::TensorInfo& tensor = (*tensors)[i];
      if (!imported) entries[i] = {{"name", tensor.name}, {"shape", tensor.shape}};
      comments +=
          fmt::format("# {} {} {}: {}{}{}\n", role, i, printable(tensor.name), name_of(tensor.type),
                      format_list(entries[i]["shape"].get<Shape>()), add_quantization(entries[i], tensor.quantization));
    }
  }
  for (const auto line : std::views::split(layers, '\n')) {
    if (!line.empty()) comments += fmt::format("# {}\n", std::string_view(line));
  }
  report.text.insert(0, comments);
  report.json["layers"] = layers;
  return report;
}

}  // namespace

Report run_command(const Arguments& arguments) {
  Result<Report> valid = attempt([&] { return run_valid(arguments); });
  if (valid) return std::move(*valid);
  Report report = report_of(valid.error());
  // For this command such a verdict is the result, and not a complaint.
  if (report.status == ExitStatus::kInvalid || report.status == ExitStatus::kUnpredictable) {
    report.text = std::exchange(report.complaint, {}) + "\n";
  }
  return report;
}

Report compile_command(const Arguments& arguments) {
  refuse_to_overwrite_input(arguments, arguments.out.value_or(""));
  const npu_sim::Npu& npu = npu_sim::npu_named(arguments.npu.value_or(std::string(targets::kDefaultNpu)));
  tosa::Graph graph =
      with_closed_shapes(graph_of(frontends::load_graph(arguments.path, arguments.layout, rounding_of(arguments))));
  value_or_throw(tosa::verify(graph));
  const size_t operators = graph.nodes.size();
  const auto model = value_or_throw(compiler::compile(value_or_throw(compiler::optimise(std::move(graph))), npu));
  const std::string file = arguments.out.value_or("");
  formats::write_file(file, npu_sim::write_compiled_tflite(model));

  const int64_t operations = kernel_operations(model);
  return {.text = fmt::format(
              "{}: {} NPU operations from {} operators, for {}; {} bytes of commands, {} of constants, {} of scratch\n",
              printable(file), operations, operators, npu.name, model.payload.size(), model.constants.size(),
              model.scratch_size),
          .json = {{"file", file},
                   {"npu", npu.name},
                   {"operators", operators},
                   {"npu_operations", operations},
                   {"command_bytes", model.payload.size()},
                   {"constant_bytes", model.constants.size()},
                   {"scratch_bytes", model.scratch_size}}};
}

Report convert_command(const Arguments& arguments) {
  const std::filesystem::path file = arguments.out.value_or("");
  refuse_to_overwrite_input(arguments, file);
  const std::string extension = formats::to_lower(file.extension());
  if (extension == ".tflite") unsupported("converting to TFLite");
  std::string version = arguments.to.value_or(extension == ".txt" ? "text" : extension == ".mlir" ? "mlir" : "1.0");
  for (const std::string_view ending : {"-draft", "draft", " ", ".0"}) {
    if (version.ends_with(ending) && version != "1.0") version.resize(version.size() - ending.size());
  }
  const tosa::Graph graph = graph_of(frontends::load_graph(arguments.path, arguments.layout, rounding_of(arguments)));
  value_or_throw(tosa::verify(with_closed_shapes(graph), tosa::kNoLevel));
  if (!arguments.to && version == "1.0" && tosa::uses_draft_tensors(graph)) version = "1.1";
  const bool is_text = version == "text" || version == "mlir";
  if (is_text) {
    formats::write_file(file, as_bytes(version == "text" ? print_graph(graph) : print_mlir(graph)));
  } else {
    formats::write_file(file, tosa::serialize_as(graph, version));
  }
  return {.text = fmt::format("{}: written as {}{}\n", printable(file.string()), is_text ? "" : "TOSA ", version),
          .json = {{"file", file.string()}, {"version", version}}};
}

Report show_command(const Arguments& arguments) {
  if (tosa::is_case_path(arguments.path)) {
    return show_graph(tosa::load_graph(arguments.path, arguments.layout), arguments.brief);
  }
  Bytes file = formats::read_file_or_array(arguments.path);
  const bool is_compiled = with_context(arguments.path, [&] { return is_stream(file); });
  for (const frontends::SourceFormat* format : frontends::all_source_formats()) {
    if (!is_compiled && format != &frontends::kTosa && format->matches(file)) {
      return show_imported(*format, file, arguments);
    }
  }
  return with_context(arguments.path, [&] {
    if (is_compiled) return show_stream(arguments, file);
    return show_graph(
        tosa::read_graph(std::move(file), {arguments.layout, std::filesystem::path(arguments.path).parent_path()}),
        arguments.brief);
  });
}

}  // namespace tosafuzz::cli
