#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tosa/description.h"
#include "tosa/graph.h"
#include "tosa/samples.h"
#include "tosa/serializer/serializer.h"

namespace tosafuzz::tosa {

/// A graph with its data, as a case folder in Arm's layout holds it.
struct Case {
  Graph graph;
  std::vector<std::optional<Tensor>> inputs;    // For each graph input, where one is stored. They may be stacks.
  std::vector<std::optional<Tensor>> expected;  // For each graph output, likewise.
  bool expected_failure = false;
  std::vector<Compliance> compliance;  // For each graph output, or none at all.
  /// A file of a current layout that holds the graph as it is here, or the file that it was imported from.
  std::filesystem::path graph_file;
  /// Whether an input was replaced with another. The case's expected outputs and compliance data are then left out.
  bool has_other_inputs = false;
  bool has_expected_files = false;
  /// A doubt about the file's layout, for the user.
  std::string warning;
  /// `compliance` as its description states it, for save_case().
  std::string compliance_json;
  /// Whether the inputs have decided sizes that the file leaves open.
  bool is_sized_by_inputs = false;
  /// The files of LoadOptions::inputs. `inputs` has the first sample of each.
  std::vector<Samples> given;

  bool has_all_inputs() const;
  int64_t expected_count() const;
  /// Nothing unless some of `inputs` are stacks.
  std::optional<int64_t> stack_height() const;
};

struct LoadOptions {
  std::string layout;  // See ReadOptions.
  Level level = kLevel8K;
  /// Files for the first inputs, in place of the case's own.
  std::vector<std::string> inputs;
  /// See InputForm. An open batch size is then 1.
  bool takes_any_rank = false;
  /// Whether a model with operators that cannot be imported gives what comes before them, in place of an error.
  bool takes_part = false;
  /// Whether a target may be given the case's own .tosa file, which is then read a second time.
  bool keeps_file = true;
};

/// Whether `path` names a case: a folder, or a .json file.
bool is_case_path(const std::filesystem::path& path);

/// Reads a .tosa file, its JSON form, the text form or MLIR, whichever the bytes are.
Reading read_graph(Bytes file, const ReadOptions& options = {});

/// Reads the graph of a case, or a file of one of those kinds. A case's outputs are put in the order of its desc.json.
Reading load_graph(const std::filesystem::path& path, const std::string& layout = {});

/// Holds the graph's types to the file's version. Throws kInvalid if an older file has what only the 1.1 draft allows,
/// and kUnsupported if a newer one has a type row that the draft may allow, unless its case `expects_failure`.
void check_type_rows(const Reading& reading, bool expects_failure = false);

/// The files that a model is read from: `path`, or a case's description and all that it names.
std::vector<std::filesystem::path> files_of_model(const std::filesystem::path& path);

/// What to tell the user of a file whose layout was not certain, or nothing.
std::string warning_about(const Reading& reading);

/// Reads the graph with its data, which closes its open sizes. If the graph does not pass the verifier, its types
/// cannot be trusted, so inputs that do not fit them are left out.
Case load_case(const std::filesystem::path& path, const LoadOptions& options = {});

/// Whether `path` is a case whose description expects a failure.
bool expects_failure(const std::filesystem::path& path);

inline constexpr std::string_view kGraphFile = "test.tosa";

/// The file that a graph was read or imported from, with the name that it gets in a case folder.
struct OriginalFile {
  std::string_view name = kGraphFile;
  ByteView bytes;
};

/// Writes test.tosa, input_K.npy, expected_K.npy and, last, desc.json. An invalid graph has no expected outputs.
/// The original file is stored unchanged, if there is one. JSON cannot hold a name
/// that is not UTF-8, so an input or output with such a name is given another.
void save_case(const std::filesystem::path& folder, const Graph& graph, const std::vector<Tensor>& inputs,
               const std::vector<Tensor>& expected, OriginalFile original = {},
               const std::string& compliance_json = {});

/// The folders at or below `path` that hold a desc.json, in order of name; or `path` itself if it is a file. It
/// follows links, and leaves out what tosafuzz has set aside.
std::vector<std::filesystem::path> find_cases(const std::filesystem::path& path);

}  // namespace tosafuzz::tosa
