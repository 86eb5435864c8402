#include "reports/fault_view.h"

#include "formats/file.h"
#include "formats/json.h"
#include "formats/paths.h"
#include "reports/pictures.h"
#include "results/stored.h"
#include "tosa/tensor_file.h"
#include "triage/bug_report.h"

namespace tosafuzz::reports {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr size_t kLongestBrief = 200;
constexpr size_t kLongestFact = 1000;
constexpr size_t kMostOutputsDrawn = 3;

/// Abridges `text` and strips local paths, which findings written by tosafuzz's first release contain.
std::string portable_text(const Json& text, size_t most) {
  return abridged(formats::without_local_paths(text.get_ref<const std::string&>().substr(0, 8 * most)), most);
}

/// Returns a copy of `value` cut down to at most `room` JSON values, and subtracts those from `room`.
Json pruned(const Json& value, int& room) {
  constexpr size_t kMostItems = 16;
  --room;
  if (value.is_string()) return portable_text(value, kLongestFact);
  if (!value.is_structured()) return value;
  Json copy(value.type());
  for (const auto& [key, item] : value.items()) {
    if (room <= 0 || copy.size() == kMostItems) break;
    (value.is_array() ? copy.emplace_back() : copy[abridged(key, kLongestBrief)]) = pruned(item, room);
  }
  return copy;
}

Json facts_of(const Json& finding) {
  Json facts = Json::object();
  int room = 320;
  for (const char* key : {"kind",      "certainty",          "target",   "detail",   "version", "first_bad", "stage",
                          "operators", "original_operators", "reduced",  "rests_on", "npus",    "releases",  "repeats",
                          "last_good", "location",           "ordinary", "passes",   "frames",  "functions"}) {
    if (finding.contains(key)) facts[key] = pruned(finding[key], room);
  }
  // Omit a command that is too long, since a truncated one would mislead.
  const std::string repeat = triage::repeat_command(finding.value("target", ""));
  if (repeat.size() <= kLongestFact) facts["repeat"] = printable(repeat);
  return facts;
}

triage::Location marks_of(const Json& finding) {
  const Json stored = finding.value("location", Json::object());
  triage::Location location{.tensor = stored.value("tensor", Json::object()).value("name", "")};
  for (const Json& each : stored.value("suspects", Json::array())) {
    location.suspects.push_back({each.at("operator"), each.at("result")});
  }
  return location;
}

void draw_case(Json& view, const fs::path& folder, std::span<const Bytes> given) {
  const Json finding = results::load_json(folder / triage::kFindingFile);
  view["facts"] = facts_of(finding);
  if (bytes_to_draw(folder) == 0) {
    fail(ErrorKind::kBadInput, "the case's files take more than {} MiB, and are not drawn", kMostCaseBytes >> 20);
  }
  const frontends::Model stored = frontends::load_model(folder);
  view["graph"] = graph_picture(stored.graph, marks_of(finding));
  Json& drawn = view["outputs"];
  for (size_t i = 0; i < stored.expected.size() && drawn.size() < kMostOutputsDrawn; ++i) {
    const std::optional<tosa::Tensor>& expected = stored.expected[i];
    if (!expected) continue;
    tosa::Tensor actual = *expected;
    if (i < given.size() && given[i].size() == expected->bytes().size()) {
      actual = tosa::Tensor::from_storage(expected->type(), given[i]);
    } else if (const fs::path file = folder / triage::actual_file(i); given.empty() && formats::path_exists(file)) {
      actual = read_tensor(file, expected->type());
    }
    const auto shown = [&](const tosa::Tensor& values) {
      return stored.source.format->has_unsigned_types
                 ? triage::with_own_sign(stored.graph, stored.graph.outputs[i], values)
                 : values;
    };
    if (Json picture = difference_picture(shown(*expected), shown(actual)); !picture.is_null()) {
      picture["index"] = i;
      picture["name"] = abridged(stored.graph.values[stored.graph.outputs[i]].name, kLongestBrief);
      drawn.push_back(std::move(picture));
    }
  }
}

}  // namespace

Json brief_of(const Json& finding) {
  Json brief = Json::object();
  for (const char* key : {"kind", "certainty", "target", "detail"}) {
    const auto found = finding.find(key);
    const bool is_text = found != finding.end() && found->is_string();
    brief[key] = is_text ? portable_text(*found, kLongestBrief) : "";
  }
  return brief;
}

int64_t bytes_to_draw(const fs::path& folder) {
  int64_t total = 0;
  std::error_code error;
  for (fs::directory_iterator next(folder, error), end; !error && next != end; next.increment(error)) {
    const fs::path extension = next->path().extension();
    if (extension == ".bin" || extension == ".tflite" || extension == ".mlir") continue;
    std::error_code no_file;
    if (const uintmax_t size = next->file_size(no_file); !no_file) total += static_cast<int64_t>(size);
    if (total > kMostCaseBytes) return 0;
  }
  return total;
}

Json fault_view_of(const fs::path& folder, std::span<const Bytes> outputs) {
  Json view{{"facts", Json::object()}, {"outputs", Json::array()}};
  const Result<void> drawn = attempt([&] { results::reading("finding", [&] { draw_case(view, folder, outputs); }); });
  if (!drawn) view["problem"] = abridged(drawn.error().message(), kLongestFact);
  return view;
}

}  // namespace tosafuzz::reports
