// The commands that run one model on a target: check and reduce.

#include "cli/commands.h"
#include "cli/model.h"
#include "formats/file.h"
#include "formats/npy.h"
#include "oracle/oracle.h"
#include "targets/compiled.h"
#include "tosa/floats.h"
#include "triage/bug_report.h"
#include "triage/compare.h"
#include "triage/investigation.h"

namespace tosafuzz::cli {
namespace {

namespace fs = std::filesystem;
using triage::Kind;

/// A real network can take minutes on the plain paths.
constexpr targets::WorkerLimits kLimits{.time_per_task = std::chrono::minutes(10), .memory = int64_t{16} << 30};

targets::TargetPtr chosen_target(const Arguments& arguments) {
  if (arguments.compiled) return targets::make_precompiled(*arguments.compiled);
  if (arguments.targets.size() > 1) fail(ErrorKind::kBadInput, "check takes one --target");
  return targets::make_target(arguments.targets.empty() ? "builtin" : arguments.targets.front());
}

void add_outputs(Report& report, const std::optional<std::string>& folder, const triage::TestCase& test,
                 const triage::Outcome& outcome, std::span<const formats::NumberType> types) {
  nlohmann::json& list = report.json["outputs"] = nlohmann::json::array();
  std::vector<tosa::Tensor> outputs = test.expected;
  const auto is_given = [&](size_t i) {
    return i < outcome.outputs.size() && outcome.outputs[i].size() == outputs[i].bytes().size();
  };
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (is_given(i)) outputs[i] = tosa::Tensor::from_storage(outputs[i].type(), outcome.outputs[i]);
  }
  const auto flaws = attempt([&] { return triage::flaws(test.reference(outcome.stage), outputs); });
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!is_given(i)) continue;
    const tosa::Tensor& expected = test.expected[i];
    const tosa::Tensor& actual = outputs[i];
    const std::string& name = test.graph.values[test.graph.outputs[i]].name;
    nlohmann::json entry{
        {"index", i}, {"name", name}, {"shape", expected.shape()}, {"elements", expected.size()}, {"differing", 0}};
    const std::optional<triage::Flaw> flaw = flaws ? (*flaws)[i] : std::nullopt;
    report.text += fmt::format("  output {} {} {}: {}\n", i, printable(name), to_string(expected.type()),
                               flaw                 ? flaw->text
                               : actual == expected ? "equal"
                               : flaws              ? "within its bounds"
                                                    : "not judged");
    if (flaw) {
      const auto number = [&](int64_t element) {
        return info(actual.dtype()).is_float ? nlohmann::json(to_number(actual.dtype(), element))
                                             : nlohmann::json(element);
      };
      entry["differing"] = flaw->where.count;
      entry["first"] = {{"at", flaw->where.position},
                        {"expected", number(flaw->where.expected)},
                        {"actual", number(flaw->where.actual)}};
    }
    if (folder) {
      const fs::path file = fs::path(*folder) / fmt::format("output{}.npy", i);
      const formats::NumberType type = types[i];
      formats::write_file(file, write_npy(type, actual.shape(), frontends::to_bytes(type, actual)));
      formats::write_file(fs::path(*folder) / fmt::format("oracle{}.npy", i),
                          write_npy(type, actual.shape(), frontends::to_bytes(type, expected)));
      entry["file"] = file.string();
    }
    list.push_back(std::move(entry));
  }
}

std::string headline(const triage::Outcome& outcome) {
  if (outcome.kind == Kind::kAgreed) {
    return fmt::format("agreed after the {}{}", outcome.stage,
                       outcome.reason.empty() ? "" : "; no further: " + outcome.reason);
  }
  if (outcome.kind == Kind::kSkipped) {
    return "not compared: " + (outcome.detail.empty() ? outcome.reason : outcome.detail);
  }
  return fmt::format("{}: {}", name_of(outcome.kind), outcome.detail);
}

triage::TestCase test_of(Model model, const Arguments& arguments) {
  std::vector<tosa::Tensor> expected = value_or_throw(oracle::run(model.stored.graph, model.inputs));
  return {{std::move(model.stored.graph), std::move(model.inputs), std::move(expected)},
          std::move(model.stored.file),
          false,
          model.stored.compliance,
          rounding_of(arguments)};
}

/// A finding may replace an earlier one, but not the model, nor another case.
void check_replaceable(const fs::path& folder, const fs::path& model) {
  std::error_code error;
  const bool is_finding = formats::path_exists(folder / triage::kFindingFile);
  const bool holds_model =
      fs::equivalent(folder, formats::is_folder(model) ? model : fs::absolute(model).parent_path(), error);
  for (const char* name : {"desc.json", "test.tosa", "README.md", "input_0.npy", "input_0.bin", "expected_0.npy",
                           "expected_0.bin", "compiled.tflite", "model.tflite"}) {
    if (formats::path_exists(folder / name) && (holds_model || !is_finding)) {
      fail(ErrorKind::kBadInput, "--out: {} would be overwritten; name another folder", (folder / name).string());
    }
  }
}

}  // namespace

Report reduce_command(const Arguments& arguments) {
  triage::Inquiry inquiry{.probing = {kLimits}, .synthetic = arguments.synthetic};
  for (const std::string& target : arguments.targets) inquiry.releases.push_back(targets::make_target(target));
  if (inquiry.releases.empty()) inquiry.releases.push_back(targets::make_target("builtin"));
  const triage::TestCase test = test_of(load_model(arguments), arguments);
  const fs::path folder = arguments.out.value_or("");
  check_replaceable(folder, arguments.path);

  Report report{.status = ExitStatus::kUnsupported};
  for (const targets::TargetPtr& target : inquiry.releases) {
    triage::Outcome outcome = judge_in_worker(*target, test, kernels::Path::kVector, kLimits);
    if (outcome.failed()) {
      formats::make_folder(folder);
      target->prepare_variants();
      auto [finding, small] = investigate(target, test, inquiry);
      outcome = finding.outcome;
      if (outcome.failed()) {
        finding.repeat = triage::repeat_command(arguments.program, folder, finding.target);
        save_report(folder, finding, small);
        const std::optional<std::string> release = first_bad_release(finding);
        return {fails_run(arguments, outcome.doubts) ? ExitStatus::kFinding : ExitStatus::kWell,
                fmt::format("{}: {} of {} {} are left\n{}\n  {}\n{}{}report: {}\n", finding.name, finding.operators,
                            finding.original_operators, test.is_network() ? "layers" : "operators",
                            printable(headline(outcome)), triage::describe(outcome.doubts),
                            describe(outcome.location, "  "),
                            release ? fmt::format("first bad release: {}\n", printable(*release)) : "",
                            printable((folder / "README.md").string())),
                finding};
      }
    }
    report.text += fmt::format("{}: {}\n", printable(target->name()), printable(headline(outcome)));
    report.json = {{"kind", name_of(outcome.kind)}, {"reason", outcome.reason}, {"detail", outcome.detail}};
    if (outcome.kind == Kind::kAgreed) report.status = ExitStatus::kWell;
  }
  report.text += "there is no failure to reduce, and nothing was written\n";
  return report;
}

Report check_command(const Arguments& arguments) {
  const targets::TargetPtr target = chosen_target(arguments);
  Model model = load_model(arguments);
  const std::vector<formats::NumberType> types = model.stored.output_types;
  const triage::TestCase test = test_of(std::move(model), arguments);
  const triage::Outcome outcome = judge_and_confirm(*target, test, kLimits);

  const std::string version = target->version();
  Report report{.text = fmt::format("{}{}\n{}\n", printable(target->name()),
                                    version.empty() ? "" : fmt::format(" (version {})", printable(version)),
                                    printable(headline(outcome))),
                .json = {{"target", target->name()},
                         {"version", version},
                         {"kind", name_of(outcome.kind)},
                         {"stage", outcome.stage},
                         {"reason", outcome.reason},
                         {"detail", outcome.detail}}};
  if (outcome.failed()) {
    add_evidence(report.json, outcome);
    report.text += fmt::format("  {}\n{}", triage::describe(outcome.doubts), describe(outcome.location, "  "));
  }
  add_outputs(report, arguments.out, test, outcome, types);
  for (const triage::Violation& violation : outcome.violations) {
    if (violation.message != outcome.detail) report.text += fmt::format("  also {}\n", describe(violation));
  }
  if (test.is_network() && !outcome.compiled.empty() && !outcome.outputs.empty()) {
    add_layer_table(report, test, outcome);
  }
  if (arguments.out && !outcome.compiled.empty() && !arguments.compiled) {
    formats::write_file(fs::path(*arguments.out) / "compiled.tflite", outcome.compiled);
  }
  if (outcome.kind == Kind::kSkipped) report.status = ExitStatus::kUnsupported;
  if (outcome.failed() && fails_run(arguments, outcome.doubts)) report.status = ExitStatus::kFinding;
  return report;
}

}  // namespace tosafuzz::cli
