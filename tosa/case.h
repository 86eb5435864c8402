#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tosa/graph.h"

namespace tosafuzz::tosa {

/// A graph with its data, as a case folder in Arm's layout holds it.
struct Case {
  Graph graph;
  std::vector<std::optional<Tensor>> inputs;    // For each graph input, where one is stored.
  std::vector<std::optional<Tensor>> expected;  // For each graph output, likewise.
  bool expected_failure = false;
  std::filesystem::path graph_file;

  bool has_all_inputs() const;
  int64_t expected_count() const;
};

/// What desc.json says. File names are relative to its folder.
struct CaseDescription {
  std::string tosa_file;
  std::vector<std::string> input_names;
  std::vector<std::string> input_files;
  std::vector<std::string> output_names;
  bool expected_failure = false;
};

CaseDescription parse_description(std::string_view json);

/// Whether `path` names a case: a folder, or a .json file.
bool is_case_path(const std::filesystem::path& path);

/// Reads a .tosa file or the text form, whichever the bytes are.
Graph read_graph(Bytes file);

/// Reads the graph of a case, a .tosa file or a text file. A case's outputs are put in the order of its desc.json.
Graph load_graph(const std::filesystem::path& path);

/// Reads the same with its data. Data is read only if the graph passes the verifier, since otherwise its types cannot
/// be trusted.
Case load_case(const std::filesystem::path& path);

/// The bytes of the case's .tosa file, or none if its graph is text.
Bytes binary_file_of(const Case& stored);

/// Writes test.tosa, input_K.npy, expected_K.npy and, last, desc.json.
void save_case(const std::filesystem::path& folder, const Graph& graph, const std::vector<Tensor>& inputs,
               const std::vector<Tensor>& expected);

/// The folders at or below `path` that hold a desc.json, in order of name; or `path` itself if it is a file.
std::vector<std::filesystem::path> find_cases(const std::filesystem::path& path);

}  // namespace tosafuzz::tosa
