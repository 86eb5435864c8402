// The table of layers that check prints for a network.

#include "cli/commands.h"
#include "triage/layers/comparison.h"

namespace tosafuzz::cli {
namespace {

std::string first_difference(const triage::LayerComparison& comparison, const triage::LayerRow& row,
                             frontends::Rounding rounding) {
  const std::string other =
      fmt::format(", and just what --rounding {} gives", rounding == frontends::Rounding::kVela ? "litert" : "vela");
  return fmt::format("first difference: layer {}, {} {}, by up to {} in {} of {} elements: {}{}\n", row.layer, row.kind,
                     printable(row.tensor), row.own.largest, row.own.differing, row.elements,
                     comparison.is_rounding_step() ? "one rounding step" : "a real fault",
                     comparison.fits_other_rounding ? other : "");
}

}  // namespace

void add_layer_table(Report& report, const triage::TestCase& test, const triage::Outcome& outcome) {
  const triage::LayerComparison comparison = compare_layers(test, outcome.compiled);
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
  report.text += first_difference(comparison, row, test.rounding);
  report.json["first_difference"] = {{"layer", row.layer},
                                     {"operator", row.kind},
                                     {"tensor", row.tensor},
                                     {"differing", row.own.differing},
                                     {"largest", row.own.largest},
                                     {"cause", comparison.is_rounding_step() ? "rounding" : "fault"},
                                     {"fits_other_rounding", comparison.fits_other_rounding}};
}

}  // namespace tosafuzz::cli
