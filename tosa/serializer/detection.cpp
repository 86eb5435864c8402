// Which layout a file has. Its stamp leaves a few candidates; a layout that the file does not fit says so while it is
// read; and of the rest, mostly only one gives a valid graph.

#include <tosa_generated.h>

#include <algorithm>

#include "formats/flatbuffer.h"
#include "tosa/open_shapes.h"
#include "tosa/serializer/extent.h"
#include "tosa/serializer/reader.h"
#include "tosa/serializer/serializer.h"
#include "tosa/serializer/stored_operator.h"
#include "tosa/verifier.h"

namespace tosafuzz::tosa {
namespace {

using LayoutNames = std::vector<std::string_view>;

/// A release's record and the table of shapes came after the last renumbering.
bool has_late_fields(ByteView file) {
  verify_file(file, /*has_regions=*/true);
  const wire::File& root = *wire::GetFile(file.data());
  if (root.writer_release() != nullptr) return true;
  const auto* blocks = VectorLength(root.regions()) > 0 ? root.regions()->Get(0)->blocks() : nullptr;
  return VectorLength(blocks) > 0 && blocks->Get(0)->shapes() != nullptr;
}

/// The likeliest first.
LayoutNames candidates_for(ByteView file) {
  const bool has_identifier = is_tosa_file(file);
  flatbuffers::Verifier verifier = formats::verifier_of(file);
  const bool is_readable = file.size() >= 8 && verifier.VerifyBuffer<wire::Stamp>(nullptr);
  const wire::Version* version = is_readable ? flatbuffers::GetRoot<wire::Stamp>(file.data())->version() : nullptr;
  if (!has_identifier) {
    if (version == nullptr || version->major_number() > 0 || version->minor_number() > 25) {
      fail(ErrorKind::kBadInput,
           "not a .tosa file: it lacks the identifier 'TOSA', and is not from before 0.25 either");
    }
    return {"0.23", "0.24", "0.22", "0.21"};
  }
  if (version == nullptr) damaged();
  const int major = version->major_number();
  const int minor = version->minor_number();
  if (major <= 0 && minor < 70) {
    // Arm's writers set no identifier before 0.25, but flatc did.
    return {"0.60", "0.51", "0.50", "0.31", "0.30", "0.25-late", "0.25", "0.23", "0.24", "0.22", "0.21"};
  }
  if (major <= 0 && minor < 90) return {"0.80", "0.90"};
  if (major <= 0 && minor < 100) return {"0.90", "0.100"};
  if (major <= 0 && minor == 100) return {"0.100", "0.100-late", "1.0-early", "1.0-rc0", "1.0"};
  if (major != 1 || minor < 0 || minor > 1) unsupported(fmt::format("TOSA version {}.{}", major, minor));
  const std::string_view current = minor == 0 ? "1.0" : "1.1";
  if (!version->is_draft() || has_late_fields(file)) return {current};
  if (minor == 0) return {current, "1.0-rc0", "1.0-rc0-late", "1.0-early"};
  return {current, "1.0-rc0", "1.0-rc0-late", "1.1-early"};
}

bool is_plausible(const Graph& graph) {
  const Result<void> verdict = attempt([&] { value_or_throw(verify(with_closed_shapes(graph), kNoLevel)); });
  return verdict.has_value();
}

/// Whether every second entry is the sign of the one before, as when a table of int32 is read as int16.
bool holds_halves(const Tensor& table) {
  for (int64_t i = 1; i < table.size(); i += 2) {
    if (table[i] != (table[i - 1] < 0 ? -1 : 0)) return false;
  }
  return true;
}

/// Where several layouts give a valid graph, that with the commoner types and tables is the likelier.
int64_t rare_values(const Graph& graph) {
  return std::ranges::count_if(graph.values, [](const Value& value) {
    if (value.constant && (value.type.size() == 256 || value.type.size() == 513) && holds_halves(*value.constant)) {
      return true;
    }
    const DType dtype = value.type.dtype;
    return dtype != DType::kFp32 && dtype != DType::kInt8 && dtype != DType::kInt32 && dtype != DType::kBool;
  });
}

Reading choose(const std::shared_ptr<const Bytes>& file, const LayoutNames& names,
               const std::filesystem::path& folder) {
  std::optional<Reading> best;
  std::optional<Result<Reading>> fallback;  // The first that the file fits at all.
  for (const std::string_view name : names) {
    Result<Reading> read = attempt([&] { return Reading{read_as(file, layout_named(name), {}, folder), name}; });
    if (!read && read.error().label() == kWrongLayout.label) continue;
    if (!read || !is_plausible(read->graph)) {
      if (!fallback) fallback = std::move(read);
    } else if (!best) {
      best = std::move(*read);
    } else if (!same_graph(best->graph, read->graph)) {
      if (rare_values(read->graph) < rare_values(best->graph)) std::swap(*best, *read);
      best->rival = read->layout;
    }
  }
  if (best) return std::move(*best);
  if (fallback) return value_or_throw(std::move(*fallback));
  fail(ErrorKind::kBadInput, "the .tosa file matches no published schema; it may be cut short or damaged");
}

}  // namespace

bool is_tosa_file(ByteView file) { return has_identifier(file, wire::FileIdentifier()); }

Reading read_tosa(Bytes file, const ReadOptions& options) {
  if (file.empty()) fail(ErrorKind::kBadInput, "the file is empty");
  const auto shared = std::make_shared<const Bytes>(std::move(file));
  std::string_view name = options.layout;
  if (name.empty()) {
    const LayoutNames names = candidates_for(*shared);
    if (names.size() > 1) return choose(shared, names, options.folder);
    return {read_as(shared, layout_named(names.front()), {}, options.folder), names.front()};
  }
  std::optional<bool> is_big_endian;
  if (name.ends_with("-be") || name.ends_with("-le")) {
    is_big_endian = name.ends_with("-be");
    name.remove_suffix(3);
  }
  const Layout& layout = layout_named(name);
  if (is_big_endian == true && !layout.has(quirk::kBigEndianFloats)) {
    fail(ErrorKind::kBadInput, "no writer of layout {} stored floats big-endian", name);
  }
  if (shared->size() < 8) damaged();
  return {with_context(fmt::format("as layout {}", name),
                       [&] { return read_as(shared, layout, is_big_endian, options.folder); }),
          layout.name};
}

}  // namespace tosafuzz::tosa
