// TOSA as a source format: a .tosa file, its JSON or text form, or a case folder.
#include "formats/c_array.h"
#include "formats/file.h"
#include "frontends/sources/source.h"

namespace tosafuzz::frontends {
namespace {

/// A case folder may name a file of any format as the source of its graph.
Source source_of(const tosa::Case& stored, Rounding rounding) {
  // A pipe cannot be read twice.
  if (std::error_code error; !std::filesystem::is_regular_file(stored.graph_file, error)) return {};
  Bytes file = formats::read_file_or_array(stored.graph_file);
  for (const SourceFormat* format : all_source_formats()) {
    if (format->matches(file)) return {format, std::move(file), rounding};
  }
  return {};
}

Model import_tosa(const std::filesystem::path& path, const tosa::LoadOptions& options, Rounding rounding) {
  Model model{tosa::load_case(path, options)};
  model.source = source_of(model, rounding);
  for (const tosa::ValueId id : model.graph.outputs) {
    model.output_types.push_back(info(model.graph.type(id).dtype).storage);
  }
  return model;
}

}  // namespace

const SourceFormat kTosa{.name = "tosa",
                         .file_name = tosa::kGraphFile,
                         .title = "valid TOSA, and its inputs meet every REQUIRE",
                         .authority = "the specification's",
                         .matches = tosa::is_tosa_file,
                         .import = import_tosa};

}  // namespace tosafuzz::frontends
