#include "triage/spread.h"

namespace tosafuzz::triage {

std::set<std::string> failing_npus(ReductionRunner& runner, const targets::Target& target, const TestCase& test,
                                   const Outcome& outcome) {
  const npu_sim::Npu* own = target.npu();
  if (own == nullptr) return {};
  std::set<std::string> names{std::string(own->name)};
  for (const npu_sim::Npu& npu : npu_sim::all_npus()) {
    const targets::TargetPtr other = &npu != own ? target.on(npu) : nullptr;
    if (other && same_symptom(runner.run(*other, test), outcome)) names.emplace(npu.name);
  }
  return names;
}

std::string family_for(const Finding& finding, const targets::Target& target) {
  if (const std::string_view program = targets::program_of(finding.target); program != "vela") {
    return std::string(program);
  }
  const auto is_u85 = [](const npu_sim::Npu& npu) { return npu.product == npu_sim::Product::kU85; };
  int majority = 0;
  for (const npu_sim::Npu& npu : npu_sim::all_npus()) {
    if (is_u85(npu) != is_u85(*target.npu())) majority += finding.npus.contains(std::string(npu.name)) ? 1 : -1;
  }
  return majority > 0 ? std::string(kBothFamilies) : is_u85(*target.npu()) ? "u85" : "u55";
}

}  // namespace tosafuzz::triage
