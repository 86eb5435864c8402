#include "bench/plan.h"

#include <regex.h>

#include <array>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "formats/file.h"

namespace tosafuzz::bench {

std::filesystem::path own_folder() {
  std::error_code error;
  return std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
}

Plan default_plan() {
  const std::filesystem::path checkout = own_folder().parent_path().parent_path();
  const char* data = std::getenv("TOSAFUZZ_DATA");
  const bool is_checkout = formats::path_exists(checkout / "cmake/packages.txt");
  Plan plan{.data = data != nullptr && *data != '\0' ? data
                    : is_checkout                    ? checkout.parent_path() / "shared/data"
                                                     : "data"};
  const std::filesystem::path peers = checkout / ".venv";
  if (is_checkout && formats::is_folder(peers)) {
    plan.python = peers / "bin/python3";
    plan.velas = {peers / "bin/vela", peers / "vela-5.1.0/bin/vela", peers / "vela-4.3.0/bin/vela"};
  }
  return plan;
}

bool wants(const Plan& plan, const std::string& name) {
  regex_t pattern;
  if (const int problem = regcomp(&pattern, plan.filter.c_str(), REG_EXTENDED | REG_NOSUB); problem != 0) {
    std::array<char, 200> why{};
    regerror(problem, &pattern, why.data(), why.size());
    fail(ErrorKind::kBadInput, "--filter: '{}' is not a regular expression: {}", plan.filter, why.data());
  }
  const bool is_found = regexec(&pattern, name.c_str(), 0, nullptr, 0) == 0;
  regfree(&pattern);
  return is_found;
}

void to_json(nlohmann::json& json, const Plan& plan) {
  json = {{"filter", plan.filter}, {"quick", plan.quick}, {"data", plan.data},      {"python", plan.python},
          {"velas", plan.velas},   {"round", plan.round}, {"scratch", plan.scratch}};
}

void from_json(const nlohmann::json& json, Plan& plan) {
  plan = {json.at("filter"), json.at("quick"), json.at("data"),   json.at("python"),
          json.at("velas"),  json.at("round"), json.at("scratch")};
}

}  // namespace tosafuzz::bench
