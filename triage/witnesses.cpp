#include "triage/witnesses.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "witness_table.h"

namespace tosafuzz::triage {

namespace {

/// Removes the widths from a condition's name: "U85 MUL wide>wide, scale: global" becomes "U85 MUL, scale: global".
std::string without_widths(std::string condition) {
  const size_t end = condition.find(',');
  const size_t start = condition.rfind(' ', end);
  return condition.erase(start, end - start);
}

}  // namespace

bool Testimony::is_contested() const {
  const auto is_in_favour = [&](std::string_view witness) { return std::ranges::count(in_favour, witness) > 0; };
  return !in_favour.empty() && !is_in_favour(kFvpWitness) && !has_fvp_analogue &&
         !std::ranges::all_of(against, is_in_favour);
}

const Witnesses& known_witnesses() {
  static const Witnesses table = [] {
    Witnesses read;
    const nlohmann::json stored = nlohmann::json::parse(kWitnessTable);
    for (const auto& [condition, entry] : stored.items()) read[condition] = {entry.at("for"), entry.at("against")};
    std::set<std::string> shown_by_fvp;
    for (const auto& [condition, testimony] : read) {
      if (std::ranges::count(testimony.in_favour, kFvpWitness) > 0) shown_by_fvp.insert(without_widths(condition));
    }
    for (auto& [condition, testimony] : read) {
      testimony.has_fvp_analogue = shown_by_fvp.contains(without_widths(condition));
    }
    return read;
  }();
  return table;
}

const Testimony& testimony_on(std::string_view condition, const Witnesses& witnesses) {
  static const Testimony none;
  const auto found = witnesses.find(condition);
  return found != witnesses.end() ? found->second : none;
}

std::string describe(const Testimony& testimony) {
  if (testimony.in_favour.empty()) return "no run has witnessed it";
  const std::string names = fmt::to_string(fmt::join(testimony.in_favour, ", "));
  if (!testimony.is_contested()) return "witnessed by " + names;
  return fmt::format(
      "releases contradict each other: builds by {} need what the simulator does, but builds by {} need the "
      "alternative",
      names, fmt::join(testimony.against, ", "));
}

}  // namespace tosafuzz::triage
