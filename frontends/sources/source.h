#pragma once

#include <span>

#include "frontends/lowering.h"
#include "tosa/case.h"

// The file formats in which users have their models. Each is imported into a TOSA graph, which the oracle evaluates.
namespace tosafuzz::frontends {

struct Model;

/// A model's operators as its own format has them.
struct Listing {
  int64_t operators = 0;
  std::string text;
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
};

struct SourceFormat {
  /// The value of --from.
  std::string_view name;
  /// The file's name in a case folder. A file with the same extension is of this format, unless its bytes say
  /// otherwise.
  std::string_view file_name;
  /// Words for reports: what such a model is, who defines its results, and what its operators are called.
  std::string_view title;
  std::string_view authority;
  std::string_view operator_noun = "operators";
  /// TOSA's integers have no sign. If this format's have, its unsigned inputs and outputs are shown as unsigned.
  bool has_unsigned_types = false;
  /// Whether a file that begins with these bytes is of this format. It gets at least 4,096 bytes, or the whole file.
  bool (*matches)(ByteView start) = nullptr;
  /// Throws kBadInput, or kUnsupported for an operator that has no form in TOSA.
  Model (*import)(const std::filesystem::path& path, const tosa::LoadOptions& options, Rounding rounding) = nullptr;
  /// If this is null, reports show the imported graph.
  Listing (*list)(ByteView file) = nullptr;
};

extern const SourceFormat kTosa;
extern const SourceFormat kTflite;

std::span<const SourceFormat* const> all_source_formats();

/// The format of the file or case folder at `path`. Whatever no other format claims is TOSA.
const SourceFormat& source_format_of(const std::filesystem::path& path);
/// Throws kBadInput for an unknown name.
const SourceFormat& source_format_named(std::string_view name);

/// The file that a graph came from. An external tool is given this file, and not one that tosafuzz writes.
struct Source {
  const SourceFormat* format = &kTosa;
  /// Empty for a TOSA graph that has no binary file.
  Bytes file;
  /// The rounding with which the file was imported.
  Rounding rounding = Rounding::kVela;

  bool is_imported() const { return format != &kTosa; }
  tosa::OriginalFile original() const { return {format->file_name, file}; }
};

/// A graph with its data, as it was loaded from a file or a case folder.
struct Model : tosa::Case {
  Source source;
  /// The type of each output in the source format, which is also the type of its .npy file.
  std::vector<NumberType> output_types;
  /// Why the graph is only the part of the model that comes before some operators. Empty if it is the whole.
  std::string left_out;
};

inline Model load_model(const std::filesystem::path& path, const tosa::LoadOptions& options = {},
                        Rounding rounding = Rounding::kVela) {
  return source_format_of(path).import(path, options, rounding);
}

/// Loads a model's graph without its data, and does not verify it.
tosa::Reading load_graph(const std::filesystem::path& path, const std::string& layout, Rounding rounding);

}  // namespace tosafuzz::frontends
