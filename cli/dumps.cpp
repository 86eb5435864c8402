// check --dump: the user's own tensors, from a board or a desktop, against the oracle's.

#include "triage/layers/dumps.h"

#include <charconv>
#include <set>

#include "cli/commands.h"
#include "formats/encoding.h"
#include "formats/file.h"
#include "formats/paths.h"
#include "formats/zip.h"
#include "tosa/invocations.h"
#include "triage/layers/reducer.h"

namespace tosafuzz::cli {
namespace {

struct DumpFile {
  /// Says which tensor it is.
  std::string name;
  std::string path;
};

/// Each argument is NAME=FILE, or a file, an .npz file or a folder whose own names say which tensors they hold.
std::vector<DumpFile> dump_files(const Arguments& arguments) {
  std::vector<DumpFile> files;
  for (const std::string& word : arguments.dumps) {
    const std::filesystem::path path = formats::expand_home(word);
    if (const size_t equals = word.find('='); equals != std::string::npos && !formats::path_exists(path)) {
      files.push_back({word.substr(0, equals), formats::expand_home(word.substr(equals + 1))});
    } else if (formats::is_folder(path)) {
      for (const std::filesystem::path& file : formats::files_below(path)) {
        const auto is_hidden = [](const std::filesystem::path& part) { return part.string().starts_with('.'); };
        if (std::ranges::none_of(file, is_hidden)) {
          files.push_back({std::filesystem::path(file).replace_extension(), path / file});
        }
      }
    } else if (formats::to_lower(path.extension()) == ".npz") {
      for (const std::string& member : with_context(word, [&] { return formats::ZipReader(path).names(); })) {
        const std::string name = std::filesystem::path(member).replace_extension();
        files.push_back({name, path.string() + ":" + name});
      }
    } else {
      files.push_back({path.stem(), path});
    }
  }
  if (files.empty()) fail(ErrorKind::kBadInput, "--dump: there is no file");
  return files;
}

/// K, if the name is the stem and K, with or without an underscore between them.
std::optional<size_t> number_after(std::string_view stem, std::string_view name, size_t limit) {
  if (!name.starts_with(stem)) return std::nullopt;
  name.remove_prefix(stem.size() + (name.substr(stem.size()).starts_with('_') ? 1 : 0));
  size_t number = 0;
  const bool is_number =
      std::from_chars(name.begin(), name.end(), number) == std::from_chars_result{name.end(), std::errc()};
  return is_number && number < limit ? std::optional(number) : std::nullopt;
}

frontends::TensorId tensor_called(const frontends::Network& network, const DumpFile& file) {
  // A file's name cannot have every character of a tensor's.
  const auto plain = [](std::string name) {
    std::ranges::replace_if(name, [](char c) { return std::isalnum(static_cast<unsigned char>(c)) == 0; }, '_');
    return name;
  };
  std::vector<frontends::TensorId> found;
  for (frontends::TensorId id = 0; id < std::ssize(network.tensors); ++id) {
    if (plain(network.tensors[id].name) == plain(file.name)) found.push_back(id);
  }
  if (const auto k = number_after("output", file.name, network.outputs.size()); k && found.empty()) {
    return network.outputs[*k];
  }
  if (const auto k = number_after("input", file.name, network.inputs.size()); k && found.empty()) {
    return network.inputs[*k];
  }
  if (const auto k = number_after("tensor", file.name, network.tensors.size()); k && found.empty()) {
    return static_cast<frontends::TensorId>(*k);
  }
  if (found.size() > 1) {
    std::erase_if(found, [&](frontends::TensorId id) { return network.tensors[id].name != file.name; });
  }
  if (found.size() == 1) return found.front();
  fail(ErrorKind::kBadInput,
       "{}: '{}' names no single tensor; give its name, tensorN with its index, or outputK, as in --dump output0=FILE",
       file.path, file.name);
}

tosa::Tensor read_dump(const DumpFile& file, tosa::InputForm form, const triage::TestCase& test) {
  if (is_stacked(test.graph, test.inputs)) form.type = stack_type(form.type, invocation_count(test.graph, test.inputs));
  Array array = read_array(file.path, form);
  // A runtime's buffer is often dumped flat.
  if (array.shape.size() == 1 && array.shape[0] == form.type.size()) array.shape = form.type.shape;
  return with_context(file.path, [&] { return sample_of(std::move(array), form); });
}

/// A TOSA graph has one right result, and its inner tensors have no counterpart on a board.
void add_graph_dumps(Report& report, std::span<const DumpFile> files, const triage::TestCase& test) {
  std::vector<tosa::Tensor> outputs = test.expected;
  for (const DumpFile& file : files) {
    const std::optional<size_t> k = number_after("output", file.name, outputs.size());
    if (!k) {
      fail(ErrorKind::kBadInput, "{}: '{}' is no output; for a TOSA graph, --dump takes outputK", file.path, file.name);
    }
    outputs[*k] = read_dump(file, {test.graph.type(test.graph.outputs[*k]), tosa::Sign::kSameBits}, test);
  }
  const std::optional<std::string> flaw = first_flaw(test.reference(), outputs);
  report.text += flaw ? fmt::format("in the dump, {}\n", *flaw) : "the dump agrees with the oracle\n";
  report.json["dump"] = {{"agrees", !flaw}};
  if (flaw) report.status = ExitStatus::kFinding;
}

std::pair<std::string_view, std::string> cause_of(const triage::DumpRow& row, bool is_as_target) {
  if (!row.layer) return {"input", "the dump was made on another input"};
  if (row.other_rounding) {
    return {"rounding",
            fmt::format("rounding explains it: that is just what --rounding {} gives", name_of(*row.other_rounding))};
  }
  if (is_as_target) {
    return {"rounding", "rounding explains it: the target gives the same, with a mix of legitimate roundings"};
  }
  if (row.unseen.empty() && row.own.largest <= 1) {
    return {"step", "one step, as a rounding may give, but none that is known"};
  }
  if (row.unseen.empty()) return {"fault", "no rounding explains it"};
  return {"unexplained", fmt::format("no known rounding explains it; the cause is in this layer or in the {} from "
                                     "layer {} on whose results were not dumped",
                                     row.unseen.size(), row.unseen.front())};
}

}  // namespace

void add_dumps(Report& report, const Arguments& arguments, const triage::TestCase& test,
               const triage::Outcome& outcome) {
  const std::vector<DumpFile> files = dump_files(arguments);
  if (&test.dialect() != &triage::layer_dialect()) return add_graph_dumps(report, files, test);
  const frontends::Network network = network_in(test);
  std::set<frontends::TensorId> computed(network.inputs.begin(), network.inputs.end());
  for (const frontends::Layer& layer : network.layers) computed.insert(layer.outputs.begin(), layer.outputs.end());
  std::map<frontends::TensorId, tosa::Tensor> dumps;
  for (const DumpFile& file : files) {
    const frontends::TensorId id = tensor_called(network, file);
    const frontends::TensorInfo& tensor = network.tensors[id];
    // A dump of all tensors has the constants too.
    if (!computed.contains(id) || !is_flowing(tensor)) continue;
    tosa::InputForm form{tosa_type_of(tensor), tosa::Sign::kSameBits, tensor.quantization};
    if (tensor.type == frontends::kUint8) form.sign = tosa::Sign::kUnsigned;
    if (tensor.type == frontends::kInt64) form.type.dtype = tosa::DType::kInt64;
    if (dumps.contains(id)) fail(ErrorKind::kBadInput, "{}: '{}' is dumped twice", file.path, tensor.name);
    const tosa::Tensor value = read_dump(file, form, test);
    dumps[id] = frontends::from_bytes({tensor.name, tensor.type, value.shape()}, value.bytes());
  }
  if (dumps.empty()) fail(ErrorKind::kBadInput, "--dump: none of the files holds a tensor that the model computes");

  const auto is_as_target = [&](frontends::TensorId id) {
    const size_t k = std::ranges::find(network.outputs, id) - network.outputs.begin();
    return outcome.kind == triage::Kind::kAgreed && k < outcome.outputs.size() &&
           std::ranges::equal(outcome.outputs[k], dumps.at(id).bytes());
  };
  constexpr std::string_view kLine = "{:>5} {:<23} {:>9} {:>9} {:>7} {:>9}  {}\n";
  report.text +=
      "the dump:\n" + fmt::format(kLine, "layer", "operator", "elements", "differing", "largest", "its own", "tensor");
  nlohmann::json& json = report.json["dump"] = {{"agrees", true}};
  std::string verdict = "the dump agrees with the oracle\n";
  for (const triage::DumpRow& row : compare_dumps(test, dumps)) {
    const std::string layer = row.layer ? fmt::format("{}", *row.layer) : "-";
    report.text +=
        fmt::format(kLine, layer, row.kind, row.elements, row.from_oracle.differing,
                    fmt::format("{:.4g}", row.from_oracle.largest), row.own.differing, printable(row.tensor));
    nlohmann::json entry{{"layer", row.layer ? nlohmann::json(*row.layer) : nullptr},
                         {"operator", row.kind},
                         {"tensor", row.tensor},
                         {"elements", row.elements},
                         {"differing", row.from_oracle.differing},
                         {"largest", row.from_oracle.largest}};
    json["tensors"].push_back(entry);
    if (row.own.differing == 0) continue;
    const auto [cause, words] = cause_of(row, is_as_target(row.id));
    const bool is_first = !json.contains("first_difference");
    const bool is_first_flaw = cause != "rounding" && json["agrees"].get<bool>();
    if (!is_first && !is_first_flaw) continue;
    entry.update({{"differing", row.own.differing},
                  {"largest", row.own.largest},
                  {"cause", cause},
                  {"unseen_layers", row.unseen}});
    if (is_first) json["first_difference"] = entry;
    if (is_first_flaw) json.update({{"agrees", false}, {"first_unexplained", entry}});
    if (is_first) verdict.clear();
    verdict += is_first ? "first difference in the dump" : "first that rounding does not explain";
    verdict += fmt::format(": layer {}, {} {}, by up to {:.4g} in {} of {} elements: {}\n", layer, row.kind,
                           printable(row.tensor), row.own.largest, row.own.differing, row.elements, words);
  }
  report.text += verdict;
  if (!json["agrees"].get<bool>()) report.status = ExitStatus::kFinding;
}

}  // namespace tosafuzz::cli
