#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace tosafuzz::bench {

/// What a run is to measure, and where its peers are.
struct Plan {
  /// A POSIX extended regular expression, which is searched for in each name.
  std::string filter;
  /// Shorter campaigns, fewer turns and one model for Vela: enough to see that everything works.
  bool quick = false;
  /// Holds models/NAME, which are cases, and tflite/NAME/model.tflite, their originals. It may be missing.
  std::filesystem::path data;
  /// The name or path of a Python that has LiteRT.
  std::string python = "python3";
  /// Names or paths of Vela's releases. The first is the one that is fuzzed, and whose builds are simulated.
  std::vector<std::string> velas{"vela"};

  // Set for each round.
  int round = 0;
  /// For what the first round leaves to the others.
  std::filesystem::path scratch;
};

/// With the data and the peers where the tests find them, if this program is in a checkout's build folder.
Plan default_plan();

/// Holds tosafuzz itself, and the programs that measure.
std::filesystem::path own_folder();

/// Whether the plan's filter finds something in the name. Throws kBadInput if it is no regular expression.
bool wants(const Plan& plan, const std::string& name);

void to_json(nlohmann::json& json, const Plan& plan);
void from_json(const nlohmann::json& json, Plan& plan);

}  // namespace tosafuzz::bench
