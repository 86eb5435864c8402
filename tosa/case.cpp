#include "tosa/case.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "formats/error.h"
#include "formats/file.h"
#include "formats/tflite.h"
#include "tosa/serializer/serializer.h"
#include "tosa/tensor_file.h"
#include "tosa/text.h"
#include "tosa/verifier.h"

namespace tosafuzz::tosa {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::string_view kDescriptionFile = "desc.json";

bool is_stored(const std::optional<Tensor>& tensor) { return tensor.has_value(); }

std::string expected_file(size_t index) { return fmt::format("expected_{}.npy", index); }

std::vector<std::string> string_list(const Json& description, const char* key) {
  const auto found = description.find(key);
  if (found == description.end() || !found->is_array() || !std::ranges::all_of(*found, &Json::is_string)) {
    fail(ErrorKind::kBadInput, "\"{}\" must be a list of strings", key);
  }
  return found->get<std::vector<std::string>>();
}

Graph load_graph_file(const fs::path& path) {
  Bytes file = formats::read_file(path);
  return with_context(path.string(), [&] { return read_graph(std::move(file)); });
}

/// The position in `ids` of the value called `name`, looking from `first` on.
size_t position_of(const Graph& graph, const std::vector<ValueId>& ids, size_t first, const std::string& name,
                   std::string_view key) {
  for (size_t i = first; i < ids.size(); ++i) {
    if (graph.values[ids[i]].name == name) return i;
  }
  fail(ErrorKind::kBadInput, "\"{}\" lists '{}' more often than the graph has it there", key, name);
}

/// A case as far as its graph.
struct OpenCase {
  fs::path description_path;
  CaseDescription description;
  Graph graph;

  fs::path file(std::string_view name) const { return description_path.parent_path() / name; }
};

OpenCase open_case(const fs::path& path) {
  OpenCase opened{formats::is_folder(path) ? path / kDescriptionFile : path, {}, {}};
  const Bytes json = formats::read_file(opened.description_path);
  opened.description = with_context(opened.description_path.string(), [&] { return parse_description(as_text(json)); });
  opened.graph = load_graph_file(opened.file(opened.description.tosa_file));

  with_context(opened.description_path.string(), [&] {
    std::vector<ValueId>& outputs = opened.graph.outputs;
    int64_t placed = 0;
    for (const std::string& name : opened.description.output_names) {
      const auto found =
          outputs.begin() + static_cast<int64_t>(position_of(opened.graph, outputs, placed, name, "ofm_name"));
      std::rotate(outputs.begin() + placed++, found, found + 1);
    }
  });
  return opened;
}

Case without_data(Graph graph, const fs::path& file) {
  Case result{.graph = std::move(graph), .graph_file = file};
  result.inputs.resize(result.graph.inputs.size());
  result.expected.resize(result.graph.outputs.size());
  return result;
}

}  // namespace

bool Case::has_all_inputs() const { return std::ranges::all_of(inputs, is_stored); }
int64_t Case::expected_count() const { return std::ranges::count_if(expected, is_stored); }

CaseDescription parse_description(std::string_view json) {
  if (json.empty()) fail(ErrorKind::kBadInput, "the file is empty");
  Json parsed;
  try {
    parsed = Json::parse(json, nullptr, true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    const std::string_view text = error.what();
    fail(ErrorKind::kBadInput, "not valid JSON: {}", text.substr(text.find(' ') + 1, 200));
  }
  if (!parsed.is_object() || !parsed.contains("tosa_file") || !parsed["tosa_file"].is_string()) {
    fail(ErrorKind::kBadInput, "not a case description: it has no string \"tosa_file\"");
  }
  const Json& failure = parsed["expected_failure"];
  if (!failure.is_null() && !failure.is_boolean()) {
    fail(ErrorKind::kBadInput, "\"expected_failure\" must be true or false");
  }
  CaseDescription description{parsed["tosa_file"].get<std::string>(), string_list(parsed, "ifm_name"),
                              string_list(parsed, "ifm_file"), string_list(parsed, "ofm_name"), failure == true};
  if (description.input_names.size() != description.input_files.size()) {
    fail(ErrorKind::kBadInput, R"("ifm_name" has {} entries, but "ifm_file" has {})", description.input_names.size(),
         description.input_files.size());
  }
  return description;
}

bool is_case_path(const fs::path& path) { return formats::is_folder(path) || path.extension() == ".json"; }

Graph read_graph(Bytes file) {
  if (formats::tflite::is_tflite(file)) fail(ErrorKind::kBadInput, "this is a TFLite model, not a TOSA graph");
  const std::string_view text = as_text(file);
  if (text.empty() || is_tosa_file(file)) return deserialize(std::move(file));
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    fail(ErrorKind::kBadInput, "the text is UTF-16; save it as UTF-8");
  }
  if (text.contains('\0')) return deserialize(std::move(file));  // Not text, so this says what it lacks.
  return parse_graph(text);
}

Graph load_graph(const fs::path& path) { return is_case_path(path) ? open_case(path).graph : load_graph_file(path); }

Case load_case(const fs::path& path) {
  if (!is_case_path(path)) return without_data(load_graph_file(path), path);
  OpenCase opened = open_case(path);
  const CaseDescription& description = opened.description;
  Case result = without_data(std::move(opened.graph), opened.file(description.tosa_file));
  result.expected_failure = description.expected_failure;
  const Graph& graph = result.graph;
  if (!verify(graph)) return result;

  for (size_t i = 0; i < description.input_names.size(); ++i) {
    const size_t position = with_context(opened.description_path.string(), [&] {
      const size_t found = position_of(graph, graph.inputs, 0, description.input_names[i], "ifm_name");
      if (result.inputs[found]) fail(ErrorKind::kBadInput, "\"ifm_name\" lists '{}' twice", description.input_names[i]);
      return found;
    });
    result.inputs[position] = read_tensor(opened.file(description.input_files[i]), graph.type(graph.inputs[position]));
  }
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    if (const fs::path file = opened.file(expected_file(i)); formats::path_exists(file)) {
      result.expected[i] = read_tensor(file, graph.type(graph.outputs[i]));
    }
  }
  if (const fs::path surplus = opened.file(expected_file(graph.outputs.size())); formats::path_exists(surplus)) {
    fail(ErrorKind::kBadInput, "{}: the graph has only {} outputs", surplus.string(), graph.outputs.size());
  }
  return result;
}

Bytes binary_file_of(const Case& stored) {
  // A pipe cannot be read twice.
  std::error_code error;
  Bytes file = fs::is_regular_file(stored.graph_file, error) ? formats::read_file(stored.graph_file) : Bytes();
  return is_tosa_file(file) ? file : Bytes();
}

void save_case(const fs::path& folder, const Graph& graph, const std::vector<Tensor>& inputs,
               const std::vector<Tensor>& expected) {
  const std::vector<std::string> names = stored_names(graph);
  Json description{{"tosa_file", "test.tosa"}, {"expected_failure", false}};
  for (const char* key : {"ifm_name", "ifm_file", "ofm_name", "ofm_file"}) description[key] = Json::array();

  formats::write_file(folder / "test.tosa", serialize(graph));
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const std::string file = fmt::format("input_{}.npy", i);
    write_tensor(folder / file, inputs[i]);
    description["ifm_name"].push_back(names[graph.inputs[i]]);
    description["ifm_file"].push_back(file);
  }
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    write_tensor(folder / expected_file(i), expected[i]);
    description["ofm_name"].push_back(names[graph.outputs[i]]);
    description["ofm_file"].push_back(fmt::format("output_{}.npy", i));
  }
  // A case that was here before may have had more outputs.
  std::error_code ignored;
  for (size_t i = graph.outputs.size(); fs::remove(folder / expected_file(i), ignored);) ++i;
  formats::write_file(folder / kDescriptionFile,
                      as_bytes(description.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"));
}

std::vector<fs::path> find_cases(const fs::path& path) {
  if (!formats::path_exists(path)) fail(ErrorKind::kBadInput, "{}: no such file or folder", path.string());
  if (!formats::is_folder(path)) return {path};
  std::vector<fs::path> cases;
  try {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
      // Links are not followed further down, where they could form a loop, but a link to a case counts.
      if (entry.is_directory() && formats::path_exists(entry.path() / kDescriptionFile)) cases.push_back(entry.path());
    }
  } catch (const fs::filesystem_error& error) {
    fail(ErrorKind::kBadInput, "{}: cannot list: {}", path.string(), error.code().message());
  }
  if (formats::path_exists(path / kDescriptionFile)) cases.push_back(path);
  std::ranges::sort(cases);
  return cases;
}

}  // namespace tosafuzz::tosa
