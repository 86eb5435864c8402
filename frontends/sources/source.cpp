#include "frontends/sources/source.h"

#include <array>
#include <fstream>

#include "formats/c_array.h"
#include "formats/file.h"

namespace tosafuzz::frontends {

std::span<const SourceFormat* const> all_source_formats() {
  static constexpr std::array kFormats{&kTosa, &kTflite};
  return kFormats;
}

const SourceFormat& source_format_of(const std::filesystem::path& path) {
  if (formats::is_folder(path)) return kTosa;
  std::string start(4096, '\0');
  // Reading from a pipe would take the bytes away from the importer.
  if (std::error_code error; std::filesystem::is_regular_file(path, error)) {
    start.resize(std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start)).gcount());
    if (formats::is_c_source(path)) start = as_text(formats::read_file_or_array(path));
    for (const SourceFormat* format : all_source_formats()) {
      if (format->matches(as_bytes(start))) return *format;
    }
  }
  for (const SourceFormat* format : all_source_formats()) {
    if (path.extension() == std::filesystem::path(format->file_name).extension()) return *format;
  }
  return kTosa;
}

const SourceFormat& source_format_named(std::string_view name) {
  for (const SourceFormat* format : all_source_formats()) {
    if (format->name == name) return *format;
  }
  fail(ErrorKind::kBadInput, "'{:.40}' is no source format", name);
}

tosa::Reading load_graph(const std::filesystem::path& path, const std::string& layout, Rounding rounding) {
  if (const SourceFormat& format = source_format_of(path); &format != &kTosa) {
    return {format.import(path, {}, rounding).graph};
  }
  tosa::Reading reading = tosa::load_graph(path, layout);
  check_type_rows(reading);
  return reading;
}

}  // namespace tosafuzz::frontends
