#include "triage/witnesses.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "witness_table.h"

namespace tosafuzz::triage {

bool Testimony::is_contested() const {
  const auto is_in_favour = [&](std::string_view witness) { return std::ranges::count(in_favour, witness) > 0; };
  return !in_favour.empty() && !is_in_favour(kFvpWitness) && !std::ranges::all_of(against, is_in_favour);
}

const Witnesses& known_witnesses() {
  static const Witnesses table = [] {
    Witnesses read;
    const nlohmann::json stored = nlohmann::json::parse(kWitnessTable);
    for (const auto& [condition, entry] : stored.items()) read[condition] = {entry.at("for"), entry.at("against")};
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
