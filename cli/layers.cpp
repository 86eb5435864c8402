// The table of layers that check prints for a network.

#include "cli/commands.h"
#include "frontends/lowering.h"
#include "triage/layers/comparison.h"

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

}  // namespace

void add_layer_table(Report& report, const triage::TestCase& test, const triage::Outcome& outcome) {
  const bool are_outputs_right = outcome.kind == triage::Kind::kAgreed;
  const triage::LayerComparison comparison = compare_layers(test, outcome.compiled, are_outputs_right);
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

}  // namespace tosafuzz::cli
