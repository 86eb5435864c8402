// The commands that run one model on a target: check and reduce.

#include <set>
#include "cli/commands.h"
#include "cli/model.h"
#include "cli/output_folder.h"
#include "formats/file.h"
#include "formats/npy.h"
#include "npu_sim/isa/payload.h"
#include "oracle/oracle.h"
#include "targets/runtime/simulated.h"
#include "tosa/floats.h"
#include "triage/bug_report.h"
#include "triage/compare.h"
#include "triage/confirmation.h"
#include "triage/investigation.h"
#include "triage/notes.h"

namespace tosafuzz::cli {
namespace {

namespace fs = std::filesystem;
using triage::Kind;

/// A real network can take minutes on the plain paths.
constexpr targets::WorkerLimits kLimits{.time_per_task = std::chrono::minutes(10), .memory = int64_t{16} << 30};

/// `device` is the NPU of --npu, if any. A compiler that is told no other builds for it.
targets::TargetPtr chosen_target(const Arguments& arguments, const npu_sim::Npu* device) {
  if (arguments.compiled) return targets::make_precompiled(*arguments.compiled);
  if (arguments.targets.size() > 1) fail(ErrorKind::kBadInput, "check takes one --target");
  targets::TargetPtr target = targets::make_target(arguments.targets.empty() ? "builtin" : arguments.targets.front());
  if (device == nullptr || targets::TargetKeys(targets::pairs_in(target->name())).take("npu")) return target;
  targets::TargetPtr moved = target->on(*device);
  if (!moved) fail(ErrorKind::kBadInput, "--npu: {} does not compile for an {}", target->name(), device->name);
  return moved;
}

/// Null if nothing in the compiled model names one.
const npu_sim::Npu* npu_of_build(const Bytes& compiled) {
  const auto named = attempt([&]() -> const npu_sim::Npu* {
    const std::vector<npu_sim::CompiledModel> models = npu_sim::read_executable(compiled).npu_models;
    return models.empty() ? nullptr : npu_sim::parse_payload(models.front().payload).npu;
  });
  return named.value_or(nullptr);
}

/// The outcome on a device whose driver refuses the build.
triage::Outcome refused_by(const npu_sim::Npu& device, Bytes compiled) {
  const auto loaded =
      attempt([&] { load_payload(npu_sim::read_executable(compiled).npu_models.front().payload, &device); });
  return {.kind = Kind::kBadStream,
          .stage = std::string(targets::kSimulatorStage),
          .detail = loaded.error().message(),
          .violations = triage::violations_of({}, loaded.error()),
          .compiled = std::move(compiled),
          .rule = loaded.error().label()};
}

void add_outputs(Report& report, OutputFolder& folder, const triage::TestCase& test, const triage::Outcome& outcome,
                 std::span<const formats::NumberType> types) {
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
    report.text += fmt::format("  output {} {} {}: {}\n", i, printable(name), test.type_text(test.graph.outputs[i]),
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
      const formats::NumberType type = types[i];
      entry["file"] = folder.write(fmt::format("output{}.npy", i),
                                   write_npy(type, actual.shape(), frontends::to_bytes(type, actual)));
      folder.write(fmt::format("oracle{}.npy", i),
                   write_npy(type, actual.shape(), frontends::to_bytes(type, expected)));
    }
    list.push_back(std::move(entry));
  }
}

std::string headline(const triage::Outcome& outcome) {
  if (outcome.kind == Kind::kAgreed) {
    return fmt::format(
        "agreed after the {}{}{}", outcome.stage, outcome.reason.empty() ? "" : "; no further: " + outcome.reason,
        outcome.detail.empty() ? "" : "; the outputs differ by legitimate rounding alone: " + outcome.detail);
  }
  if (outcome.kind == Kind::kSkipped) {
    return "not compared: " + (outcome.detail.empty() ? outcome.reason : outcome.detail);
  }
  return fmt::format("{}: {}{}", name_of(outcome.kind), outcome.detail,
                     outcome.repeats.is_flaky() ? "; " + describe(outcome.repeats) : "");
}

triage::TestCase test_of(Model model) {
  std::vector<tosa::Tensor> expected = value_or_throw(oracle::run(model.stored.graph, model.inputs));
  return {{std::move(model.stored.graph), std::move(model.inputs), std::move(expected)},
          std::move(model.stored.source),
          model.stored.compliance};
}

std::set<fs::path> report_files_in(const fs::path& folder) {
  std::set<fs::path> names;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const fs::path name = entry.path().filename();
    if (triage::is_report_file(name)) names.insert(name);
  }
  return names;
}

/// A finding may take the place of an earlier one, which is set aside; but not of the model, nor of anything else.
void check_replaceable(const fs::path& folder, const fs::path& model) {
  std::error_code error;
  const bool is_finding = formats::path_exists(folder / triage::kFindingFile);
  const bool holds_model =
      fs::equivalent(folder, formats::is_folder(model) ? model : fs::absolute(model).parent_path(), error);
  if (const std::set<fs::path> names = report_files_in(folder); !names.empty() && (holds_model || !is_finding)) {
    fail(ErrorKind::kBadInput, "--out: {} would be overwritten; name another folder",
         (folder / *names.begin()).string());
  }
}

}  // namespace

Report reduce_command(const Arguments& arguments) {
  triage::TriageOptions options{.trials = {kLimits}, .synthetic = arguments.synthetic};
  for (const std::string& target : arguments.targets) options.releases.push_back(targets::make_target(target));
  if (options.releases.empty()) options.releases.push_back(targets::make_target("builtin"));
  const fs::path folder = arguments.out.value_or("");
  check_replaceable(folder, arguments.path);
  const triage::TestCase test = test_of(load_model(arguments));

  Report report{.status = ExitStatus::kUnsupported};
  for (const targets::TargetPtr& target : options.releases) {
    triage::Outcome outcome = judge_in_worker(*target, test, kernels::Path::kVector, kLimits);
    if (outcome.failed()) {
      formats::make_folder(folder);
      target->backend().prepare();
      auto [finding, small, group] = investigate(target, test, outcome, options);
      outcome = finding.outcome;
      if (outcome.failed()) {
        formats::SetAside earlier(folder);
        for (const fs::path& name : report_files_in(folder)) earlier.move(name);
        save_report(folder, finding, small);
        const std::optional<std::string> release = first_bad_release(finding);
        return {fails_run(arguments, outcome.assumptions) ? ExitStatus::kFinding : ExitStatus::kWell,
                fmt::format("{}: {} of {} {} are left\n{}\n  {}\n{}{}report: {}\n", finding.name, finding.operators,
                            finding.original_operators, test.source.format->operator_noun, printable(headline(outcome)),
                            triage::describe(outcome.assumptions), describe(outcome.location, "  "),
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
  const npu_sim::Npu* device = arguments.npu ? &npu_sim::npu_named(*arguments.npu) : nullptr;
  const targets::TargetPtr target = chosen_target(arguments, device);
  OutputFolder out(arguments);
  Model model = load_model(arguments);
  const std::vector<size_t> drawn = model.drawn;
  const bool is_sized_by_inputs = model.stored.is_sized_by_inputs;
  const std::vector<formats::NumberType> types = model.stored.output_types;
  const triage::TestCase test = test_of(std::move(model));
  triage::Outcome outcome = judge_and_confirm(*target, test, kLimits);
  if (arguments.compiled && is_sized_by_inputs && outcome.kind == Kind::kLostIo && outcome.compiled.empty()) {
    fail(ErrorKind::kBadInput, "{} is built for other sizes than the inputs have: {}; give one sample at a time",
         *arguments.compiled, outcome.detail);
  }
  const npu_sim::Npu* npu = npu_of_build(outcome.compiled);
  if (device != nullptr && npu != nullptr && npu != device) outcome = refused_by(*device, std::move(outcome.compiled));

  const std::string version = target->version();
  Report report{
      .text = fmt::format("{}{}{}\n{}\n", printable(target->name()),
                          version.empty() ? "" : fmt::format(" (version {})", printable(version)),
                          npu == nullptr ? "" : fmt::format(", built for {}", npu->name), printable(headline(outcome))),
      .json = {{"target", target->name()},
               {"version", version},
               {"npu", npu == nullptr ? nlohmann::json() : nlohmann::json(npu->name)},
               {"drawn_inputs", drawn},
               {"kind", name_of(outcome.kind)},
               {"stage", outcome.stage},
               {"reason", outcome.reason},
               {"detail", outcome.detail}}};
  if (outcome.failed()) {
    add_evidence(report.json, outcome);
    report.text += fmt::format("  {}\n{}", triage::describe(outcome.assumptions), describe(outcome.location, "  "));
  }
  add_outputs(report, out, test, outcome, types);
  for (const triage::Violation& violation : outcome.violations) {
    if (violation.message != outcome.detail) report.text += fmt::format("  also {}\n", describe(violation));
  }
  if (&test.dialect() == &triage::layer_dialect() && !outcome.compiled.empty() && !outcome.outputs.empty()) {
    add_layer_table(report, test, outcome);
  }
  if (out && !outcome.compiled.empty() && !arguments.compiled) {
    out.write(npu_sim::container_of(outcome.compiled)->file_name(), outcome.compiled);
  }
  if (outcome.kind == Kind::kSkipped) report.status = ExitStatus::kUnsupported;
  if (outcome.failed() && fails_run(arguments, outcome.assumptions)) report.status = ExitStatus::kFinding;
  return report;
}

}  // namespace tosafuzz::cli
