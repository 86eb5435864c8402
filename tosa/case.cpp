#include "tosa/case.h"

#include <algorithm>
#include <set>

#include "formats/c_array.h"
#include "formats/earlier.h"
#include "formats/encoding.h"
#include "formats/error.h"
#include "formats/file.h"
#include "formats/json.h"
#include "formats/tflite.h"
#include "formats/workplace.h"
#include "tosa/invocations.h"
#include "tosa/mlir/text.h"
#include "tosa/open_shapes.h"
#include "tosa/rules.h"
#include "tosa/serializer/json_form.h"
#include "tosa/size.h"
#include "tosa/tensor_file.h"
#include "tosa/text.h"
#include "tosa/verifier.h"

namespace tosafuzz::tosa {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDescriptionFile = "desc.json";

/// The draft lets a convolution's input and weights be floats of any two types.
bool has_mixed_convolution(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [&](const Node& node) {
    const auto is_float = [&](ValueId id) { return info(graph.type(id).dtype).is_float; };
    return info(node.op).family == Family::kConvolution && std::ranges::all_of(node.inputs, is_float) &&
           type_row_of(graph, node) == nullptr;
  });
}

bool is_stored(const std::optional<Tensor>& tensor) { return tensor.has_value(); }

std::string expected_file(size_t index) { return fmt::format("expected_{}.npy", index); }

/// The position in `ids` of the value called `name`, looking from `first` on.
size_t position_of(const Graph& graph, const std::vector<ValueId>& ids, size_t first, const std::string& name,
                   std::string_view key) {
  for (size_t i = first; i < ids.size(); ++i) {
    if (graph.values[ids[i]].name == name) return i;
  }
  fail(ErrorKind::kBadInput, "\"{}\" lists '{}' more often than the graph has it there", key, name);
}

/// A model as far as its graph. A lone graph has an empty description.
struct OpenCase {
  fs::path description_path;
  CaseDescription description;
  fs::path graph_file;
  Reading reading;

  fs::path file(std::string_view name) const {
    // The system would stop at the zero, and open another file.
    if (name.contains('\0')) fail(ErrorKind::kBadInput, "{}: '{}' is no file name", description_path.string(), name);
    fs::path path = description_path.parent_path() / name;
    // Opening a pipe can wait for ever.
    if (std::error_code ignored; fs::is_other(path, ignored)) {
      fail(ErrorKind::kBadInput, "{}: a case must name files, and this is a pipe or a device", path.string());
    }
    return path;
  }
};

OpenCase with_description(const fs::path& path) {
  if (!is_case_path(path)) return {.graph_file = path};
  OpenCase opened{formats::is_folder(path) ? path / kDescriptionFile : path};
  const Bytes json = formats::read_file(opened.description_path);
  opened.description = with_context(opened.description_path.string(), [&] { return parse_description(as_text(json)); });
  opened.graph_file = opened.file(opened.description.tosa_file);
  return opened;
}

OpenCase open_case(const fs::path& path, const std::string& layout) {
  OpenCase opened = with_description(path);
  Bytes file = formats::read_file_or_array(opened.graph_file);
  opened.reading = with_context(opened.graph_file.string(),
                                [&] { return read_graph(std::move(file), {layout, opened.graph_file.parent_path()}); });
  with_context(opened.description_path.string(), [&] {
    std::vector<ValueId>& outputs = opened.reading.graph.outputs;
    int64_t placed = 0;
    for (const std::string& name : opened.description.output_names) {
      const auto found =
          outputs.begin() + static_cast<int64_t>(position_of(opened.reading.graph, outputs, placed, name, "ofm_name"));
      std::rotate(outputs.begin() + placed++, found, found + 1);
    }
  });
  return opened;
}

InputForm form_of(const Graph& graph, size_t index, bool takes_any_rank = false) {
  return {graph.type(graph.inputs[index]), sign_of(graph, graph.inputs[index]), {}, takes_any_rank};
}

Tensor whole_of(const Samples& samples) {
  if (!samples.count) return samples.first();
  Stacker stacker;
  const Samples::Reader next = samples.from(0);
  for (int64_t k = 0; k < *samples.count; ++k) stacker.add(std::array{next()});
  return stacker.stacks().front();
}

/// Arm's suite comes with JSON in place of the .npy files that it names, or with only the recipes for them.
fs::path stored_input(const OpenCase& opened, size_t index) {
  fs::path named = opened.file(opened.description.input_files[index]);
  if (formats::path_exists(named)) return named;
  if (fs::path json = fs::path(named).replace_extension(".json"); formats::path_exists(json)) return json;
  if (!opened.description.has_recipes) return named;
  fail(ErrorKind::kBadInput, "{}: no such file; Arm's 'python -m tosa_tools.generator.datagenerator' writes it",
       named.string());
}

void read_inputs(const OpenCase& opened, const LoadOptions& options, Case& result) {
  const std::vector<std::string>& given = options.inputs;
  std::vector<Samples> stored;
  const Graph& graph = result.graph;
  const CaseDescription& description = opened.description;
  for (size_t i = 0; i < description.input_names.size(); ++i) {
    const size_t position = with_context(opened.description_path.string(), [&] {
      const size_t found = position_of(graph, graph.inputs, 0, description.input_names[i], "ifm_name");
      if (result.inputs[found]) fail(ErrorKind::kBadInput, "\"ifm_name\" lists '{}' twice", description.input_names[i]);
      return found;
    });
    result.inputs[position] =
        whole_of(stored.emplace_back(open_samples(stored_input(opened, i), form_of(graph, position))));
    if (stored.back().count != stored.front().count) {
      fail(ErrorKind::kBadInput, "{} has another number of invocations than {}", stored.back().name,
           stored.front().name);
    }
  }
  if (given.size() > graph.inputs.size()) {
    fail(ErrorKind::kBadInput, "--input is given {} times, but the model has {} inputs", given.size(),
         graph.inputs.size());
  }
  for (size_t i = 0; i < given.size(); ++i) {
    const Samples& samples =
        result.given.emplace_back(open_samples(given[i], form_of(graph, i, options.takes_any_rank)));
    Tensor tensor = samples.first();
    if (samples.count || result.inputs[i] != tensor) result.has_other_inputs = true;
    result.inputs[i] = std::move(tensor);
  }
}

void read_expectations(const OpenCase& opened, Case& result) {
  const Graph& graph = result.graph;
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const fs::path file = opened.file(expected_file(i));
    if (!formats::path_exists(file)) continue;
    result.has_expected_files = true;
    const TensorType& type = graph.type(graph.outputs[i]);
    const std::optional<int64_t> count = result.stack_height();
    if (!result.has_other_inputs) result.expected[i] = read_tensor(file, count ? stack_type(type, *count) : type);
  }
  if (const fs::path surplus = opened.file(expected_file(graph.outputs.size())); formats::path_exists(surplus)) {
    fail(ErrorKind::kBadInput, "{}: the graph has only {} outputs", surplus.string(), graph.outputs.size());
  }
  const std::map<std::string, Compliance>& stated = opened.description.compliance;
  if (stated.empty() || result.has_other_inputs) return;
  result.compliance_json = opened.description.compliance_json;
  for (const ValueId id : graph.outputs) {
    const auto found = stated.find(graph.values[id].name);
    result.compliance.push_back(found != stated.end() ? found->second : Compliance());
  }
}

/// Nothing if the names of all inputs and outputs are UTF-8 already.
std::optional<Graph> with_utf8_ends(const Graph& graph) {
  std::optional<Graph> renamed;
  for (const std::vector<ValueId>* ends : {&graph.inputs, &graph.outputs}) {
    for (const ValueId id : *ends) {
      if (formats::is_utf8(renamed ? renamed->values[id].name : graph.values[id].name)) continue;
      if (!renamed) renamed = graph;
      std::string name;
      for (const uint8_t byte : as_bytes(graph.values[id].name)) {
        name += byte < 0x80 ? std::string(1, static_cast<char>(byte)) : fmt::format("_x{:02x}", byte);
      }
      while (std::ranges::count(renamed->values, name, &Value::name) > 0) name += '_';
      renamed->values[id].name = name;
    }
  }
  return renamed;
}

/// `seen` has the real paths of the folders so far, so that links cannot form a loop.
void add_cases(const fs::path& folder, std::set<fs::path>& seen, std::vector<fs::path>& cases) {
  if (formats::path_exists(folder / kDescriptionFile)) cases.push_back(folder);
  if (!seen.insert(fs::canonical(folder)).second) return;
  std::set<std::pair<bool, fs::path>> below;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    // A killed campaign may have left half a finding in the private folder.
    const fs::path name = entry.path().filename();
    const bool is_ours =
        name == formats::kPrivateFolder || name == formats::kEarlierFolder || name == formats::kFeedbackFolder;
    if (!is_ours && formats::is_folder(entry.path())) {
      below.emplace(entry.is_symlink(), entry.path());
    }
  }
  for (const auto& [is_link, each] : below) add_cases(each, seen, cases);
}

}  // namespace

bool Case::has_all_inputs() const { return std::ranges::all_of(inputs, is_stored); }
int64_t Case::expected_count() const { return std::ranges::count_if(expected, is_stored); }

std::optional<int64_t> Case::stack_height() const {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::optional<Tensor>& input = inputs[i];
    if (input && input->type().rank() > graph.type(graph.inputs[i]).rank()) return input->shape().front();
  }
  return std::nullopt;
}

bool is_case_path(const fs::path& path) { return formats::is_folder(path) || path.extension() == ".json"; }

Reading read_graph(Bytes file, const ReadOptions& options) {
  if (formats::tflite::is_tflite(file)) fail(ErrorKind::kBadInput, "this is a TFLite model, not a TOSA graph");
  if (has_identifier(file, "ET12")) {
    fail(ErrorKind::kBadInput,
         "this is an ExecuTorch program, which is already compiled; 'sim' and 'check --compiled' run those");
  }
  if (!is_tosa_file(file) && formats::is_utf16(as_text(file))) {
    const std::string converted = formats::to_utf8(as_text(file));
    file.assign(converted.begin(), converted.end());
  }
  const std::string_view text = as_text(file);
  if (text.empty() || is_tosa_file(file)) return read_tosa(std::move(file), options);
  if (is_mlir(text)) return {.graph = read_mlir(text), .is_mlir = true};
  if (text.contains('\0')) return read_tosa(std::move(file), options);
  return is_json(text) ? read_tosa(file_of_json(text)) : Reading{parse_graph(text)};
}

Reading load_graph(const fs::path& path, const std::string& layout) { return open_case(path, layout).reading; }

void check_type_rows(const Reading& reading, bool expects_failure) {
  const bool is_draft = reading.layout == "1.1" || reading.is_mlir;
  if (!is_draft && !reading.layout.empty() && uses_draft_tensors(reading.graph)) {
    broken(Rule::kTypeRow, "the file is of TOSA {}, but has operators or types of the 1.1 draft", reading.layout);
  }
  if (!is_draft || expects_failure) return;
  const Result<void> verdict = attempt([&] { value_or_throw(verify(with_closed_shapes(reading.graph), kNoLevel)); });
  if (verdict || verdict.error().label() != "type-row") return;
  // MLIR's text has no version, and its dialect lets an operator have any types.
  if (reading.is_mlir && !has_mixed_convolution(reading.graph)) return;
  fail({ErrorKind::kUnsupported, "type rows of the TOSA 1.1 draft"},
       "not supported: this may be a type row of the TOSA 1.1 draft that is not known here: {}",
       verdict.error().message());
}

std::vector<fs::path> files_of_model(const fs::path& path) {
  const OpenCase opened = with_description(path);
  std::vector<fs::path> files{opened.graph_file};
  if (!is_case_path(path)) return files;
  files.push_back(opened.description_path);
  for (const std::string& name : opened.description.input_files) files.push_back(opened.file(name));
  for (size_t i = 0; i < opened.description.output_names.size(); ++i) files.push_back(opened.file(expected_file(i)));
  if (!opened.description.source_file.empty()) files.push_back(opened.file(opened.description.source_file));
  return files;
}

std::string warning_about(const Reading& reading) {
  if (reading.rival.empty()) return {};
  return fmt::format("the file is read as layout {}, but is also a valid graph of layout {}; --layout settles it",
                     reading.layout, reading.rival);
}

Case load_case(const fs::path& path, const LoadOptions& options) {
  OpenCase opened = open_case(path, options.layout);
  check_type_rows(opened.reading, opened.description.expected_failure);
  Case result{.graph = std::move(opened.reading.graph),
              .expected_failure = opened.description.expected_failure,
              .warning = warning_about(opened.reading)};
  result.inputs.resize(result.graph.inputs.size());
  result.expected.resize(result.graph.outputs.size());

  const bool is_open = has_open_shapes(result.graph);
  if (options.keeps_file && opened.reading.is_current() && !is_open) result.graph_file = opened.graph_file;
  if (const std::string& model = opened.description.source_file; !model.empty()) {
    result.graph_file = opened.file(model);
    if (!formats::path_exists(result.graph_file)) {
      fail(ErrorKind::kBadInput, "{}: no such file", result.graph_file.string());
    }
  }
  const auto read_all_inputs = [&] { read_inputs(opened, options, result); };
  if (is_open) {
    result.is_sized_by_inputs = true;
    read_all_inputs();
    result.graph = with_closed_shapes(std::move(result.graph), result.inputs);
  }
  if (!verify(result.graph, options.level)) {
    if (!is_open) std::ignore = attempt(read_all_inputs);
    return result;
  }
  with_context(opened.graph_file.string(), [&] { check_size(result.graph); });
  if (!is_open) read_all_inputs();
  if (is_case_path(path)) read_expectations(opened, result);
  return result;
}

bool expects_failure(const fs::path& path) { return with_description(path).description.expected_failure; }

void save_case(const fs::path& folder, const Graph& graph, const std::vector<Tensor>& inputs,
               const std::vector<Tensor>& expected, OriginalFile original, const std::string& compliance_json) {
  const bool is_tosa = original.name == kGraphFile;
  if (const std::optional<Graph> renamed = with_utf8_ends(graph)) {
    return save_case(folder, *renamed, inputs, expected, is_tosa ? OriginalFile() : original, compliance_json);
  }
  const std::vector<std::string> names = stored_names(graph);
  const Result<void> verdict = verify(graph);
  CaseDescription description{
      .tosa_file = std::string(kGraphFile), .expected_failure = !verdict, .compliance_json = compliance_json};
  if (!verdict) description.failure = fmt::format("{}: {}", verdict.error().label(), verdict.error().message());

  if (!original.bytes.empty()) formats::write_file(folder / original.name, original.bytes);
  if (!is_tosa) description.source_file = original.name;
  if (!is_tosa || original.bytes.empty()) formats::write_file(folder / kGraphFile, serialize(graph));
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    description.input_names.push_back(names[graph.inputs[i]]);
    description.input_files.push_back(fmt::format("input_{}.npy", i));
    write_tensor(folder / description.input_files.back(), inputs[i]);
  }
  for (const ValueId id : graph.outputs) description.output_names.push_back(names[id]);
  const size_t outputs = std::min(expected.size(), graph.outputs.size());
  for (size_t i = 0; i < outputs; ++i) write_tensor(folder / expected_file(i), expected[i]);
  // A case that was here before may have had more outputs.
  std::error_code ignored;
  for (size_t i = outputs; fs::remove(folder / expected_file(i), ignored);) ++i;
  formats::write_file(folder / kDescriptionFile, as_bytes(print_description(description, parts_needed(graph))));
}

std::vector<fs::path> find_cases(const fs::path& path) {
  if (!formats::path_exists(path)) fail(ErrorKind::kBadInput, "{}: no such file or folder", path.string());
  if (!formats::is_folder(path)) return {path};
  std::vector<fs::path> cases;
  try {
    std::set<fs::path> seen;
    add_cases(path, seen, cases);
  } catch (const fs::filesystem_error& error) {
    fail(ErrorKind::kBadInput, "{}: cannot list: {}", path.string(), error.code().message());
  }
  std::ranges::sort(cases);
  return cases;
}

}  // namespace tosafuzz::tosa
