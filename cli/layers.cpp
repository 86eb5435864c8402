// The table of layers that check prints for a network.

#include "cli/commands.h"
#include "cli/output_folder.h"
#include "formats/npy.h"
#include "frontends/lowering.h"
#include "generators/layers/evaluation.h"
#include "tosa/invocations.h"
#include "triage/invocations.h"
#include "triage/layers/comparison.h"
#include "triage/layers/reducer.h"

namespace tosafuzz::cli {
namespace {

std::string first_difference(const triage::LayerComparison& comparison, const triage::LayerRow& row,
                             bool are_outputs_right) {
  const std::optional<frontends::Rounding> other = comparison.other_rounding;
  const std::string cause = other ? fmt::format("a legitimate rounding, just what --rounding {} gives", name_of(*other))
                            : comparison.is_rounding_step() ? "one rounding step"
                            : are_outputs_right ? "a wrong value that does not reach the outputs on these inputs"
                                                : "a real fault";
  return fmt::format("first difference: layer {}, {} {}, by up to {} in {} of {} elements: {}\n", row.layer, row.kind,
                     printable(row.tensor), row.own.largest, row.own.differing, row.elements, cause);
}

void add_layer_table(Report& report, const triage::LayerComparison& comparison, const triage::Outcome& outcome) {
  const bool are_outputs_right = outcome.kind == triage::Kind::kAgreed;
  constexpr std::string_view kLine = "{:>5} {:<23} {:<6} {:>9} {:>9} {:>7} {:>9}  {}\n";
  report.text +=
      fmt::format(kLine, "layer", "operator", "ran on", "elements", "differing", "largest", "saturated", "tensor");
  nlohmann::json& rows = report.json["layers"] = nlohmann::json::array();
  for (const triage::LayerRow& row : comparison.rows) {
    const auto if_seen = [&](auto value) { return row.is_seen ? nlohmann::json(value) : nlohmann::json(); };
    const auto cell = [&](auto value) { return row.is_seen ? fmt::format("{}", value) : "-"; };
    const std::string_view place = row.is_on_cpu ? "CPU" : "NPU";
    report.text +=
        fmt::format(kLine, row.layer, row.kind, place, row.elements, cell(row.from_oracle.differing),
                    cell(row.from_oracle.largest), fmt::format("{:.1f}%", 100 * row.saturated), printable(row.tensor));
    rows.push_back({{"layer", row.layer},
                    {"operator", row.kind},
                    {"tensor", row.tensor},
                    {"ran_on", place},
                    {"elements", row.elements},
                    {"differing", if_seen(row.from_oracle.differing)},
                    {"largest", if_seen(row.from_oracle.largest)},
                    {"saturated", row.saturated}});
  }
  if (!comparison.first) return;
  const triage::LayerRow& row = comparison.rows[*comparison.first];
  report.text += first_difference(comparison, row, are_outputs_right);
  report.json["first_difference"] = {{"layer", row.layer},
                                     {"operator", row.kind},
                                     {"tensor", row.tensor},
                                     {"differing", row.own.differing},
                                     {"largest", row.own.largest},
                                     {"cause", comparison.is_rounding_step() ? "rounding" : "fault"},
                                     {"fits_other_rounding", comparison.other_rounding.has_value()}};
}

/// Writes oracle_tensorN.npy for each layer's result, and tensorN.npy for those that were seen on the target.
void write_tensors(Report& report, OutputFolder& folder, const triage::TestCase& test, int64_t invocation,
                   std::span<const triage::LayerRow> rows) {
  const frontends::Network network = network_in(test);
  const bool is_stack = is_stacked(test.graph, test.inputs);
  std::vector<tosa::Tensor> values = generators::evaluate_layers(
      network, is_stack ? tosa::invocations_of(test.inputs, 0, invocation + 1) : test.inputs, test.source.rounding);
  if (invocation > 0) values = tosa::invocation_of(values, invocation);
  nlohmann::json& list = report.json["tensors"] = nlohmann::json::array();
  for (size_t index = 0; index < network.layers.size(); ++index) {
    for (const frontends::TensorId id : network.layers[index].outputs) {
      const frontends::TensorInfo& tensor = network.tensors[id];
      const auto write = [&](std::string_view stem, const tosa::Tensor& value) {
        return folder.write(fmt::format("{}{}.npy", stem, id),
                            write_npy(tensor.type, value.shape(), frontends::to_bytes(tensor.type, value)));
      };
      if (values[id].size() == 0) continue;
      list.push_back(
          {{"index", id}, {"name", tensor.name}, {"layer", index}, {"oracle", write("oracle_tensor", values[id])}});
      const auto row = std::ranges::find(rows, id, &triage::LayerRow::id);
      if (row != rows.end() && row->is_seen) list.back()["file"] = write("tensor", row->value);
    }
  }
  report.text += fmt::format(
      "{} inner tensors are written, as oracle_tensorN.npy and, where the target showed them, tensorN.npy\n",
      list.size());
}

}  // namespace

void add_layers(Report& report, const triage::TestCase& test, const triage::Outcome& outcome, OutputFolder* tensors) {
  const int64_t invocation = first_wrong_invocation(test, outcome.outputs).value_or(0);
  triage::LayerComparison comparison;
  if (!outcome.compiled.empty() && !outcome.outputs.empty()) {
    comparison = compare_layers(test, outcome.compiled, invocation, outcome.kind == triage::Kind::kAgreed);
    if (is_stacked(test.graph, test.inputs)) report.text += fmt::format("the layers in invocation {}:\n", invocation);
    add_layer_table(report, comparison, outcome);
  }
  if (tensors != nullptr) write_tensors(report, *tensors, test, invocation, comparison.rows);
}

}  // namespace tosafuzz::cli
