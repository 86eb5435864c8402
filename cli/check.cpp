// The commands that run one model on a target: check and reduce.

#include <fmt/ranges.h>
#include <set>
#include "cli/accuracy.h"
#include "cli/commands.h"
#include "cli/data_set.h"
#include "cli/model.h"
#include "cli/output_folder.h"
#include "cli/survey.h"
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

targets::TargetPtr chosen_target(const Arguments& arguments, const npu_sim::Npu* device) {
  if (arguments.compiled) return targets::make_precompiled(*arguments.compiled, arguments.delegate);
  if (arguments.targets.size() > 1) fail(ErrorKind::kBadInput, "check takes one --target");
  return target_for(arguments.targets.empty() ? "builtin" : arguments.targets.front(), device);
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

/// With no `folder`, nothing is written.
void add_outputs(Report& report, OutputFolder* folder, const triage::TestCase& test, const triage::Outcome& outcome,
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
    if (folder != nullptr) {
      const formats::NumberType type = types[i];
      entry["file"] = folder->write(fmt::format("output{}.npy", i),
                                    write_npy(type, actual.shape(), frontends::to_bytes(type, actual)));
      folder->write(fmt::format("oracle{}.npy", i),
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

/// All invocations at once.
triage::TestCase whole_test_of(const Model& model) {
  return test_of(model, model.is_data_set ? model.data.stacks(0, model.data.count().value_or(1)) : model.inputs);
}

struct Judged {
  triage::TestCase test;
  triage::Outcome outcome;
};

/// Judges as few of a data set's invocations as show its first failure, or its first invocation if it has none.
Judged judge_surveyed(const Arguments& arguments, const targets::Target& target, const Model& model,
                      const Survey& found) {
  const auto judged = [&](int64_t first, int64_t count) {
    Judged result{test_of(model, model.data.stacks(first, count))};
    result.outcome = judge_and_confirm(target, result.test, targets::kLimitsForModels);
    return result;
  };
  if (!found.first_suspect) return judged(0, 1);
  const int64_t suspect = *found.first_suspect;
  if (arguments.reset || model.stored.graph.variables.empty()) {
    if (Judged alone = judged(suspect, 1); alone.outcome.kind != Kind::kAgreed || arguments.reset) return alone;
  }
  Judged so_far = judged(0, suspect + 1);
  const int64_t count = model.data.count().value_or(1);
  return so_far.outcome.kind != Kind::kAgreed || suspect + 1 == count ? so_far : judged(0, count);
}

void add_survey(Report& report, OutputFolder& out, const Survey& found, const Model& model, bool has_labels,
                bool has_failed) {
  const int64_t count = model.data.count().value_or(1);
  report.text += fmt::format(
      "{} of {} invocations were run, and {} differ from the oracle{}\n", found.done, count, found.differing,
      has_failed && found.first_suspect ? fmt::format("; the first suspect is invocation {}", *found.first_suspect)
                                        : "");
  report.json["invocations"] = {{"given", count}, {"run", found.done}, {"differing", found.differing}};
  if (has_failed && found.first_suspect) report.json["invocations"]["first_suspect"] = *found.first_suspect;
  if (found.done < count) return;
  if (has_labels) {
    add_accuracy(report, "target", "the target", found.target_correct, count);
    add_accuracy(report, "model", "the model", found.model_correct, count);
  }
  for (size_t i = 0; out && i < model.stored.graph.outputs.size(); ++i) {
    report.json["outputs"][i]["file"] = out.adopt(OutputStacks::file_name("output", i));
    out.adopt(OutputStacks::file_name("oracle", i));
  }
}

/// For --require-npu.
void add_cpu_operators(Report& report, const triage::Outcome& outcome) {
  std::vector<std::string> names;
  if (!outcome.compiled.empty()) {
    const npu_sim::Executable executable = npu_sim::read_executable(outcome.compiled);
    for (const frontends::Layer* layer : cpu_layers(executable)) names.push_back(name_of(*layer));
  }
  report.json["cpu_operators"] = names;
  if (names.empty() && (!outcome.compiled.empty() || outcome.kind != Kind::kAgreed)) return;
  report.text += names.empty()
                     ? "--require-npu: the target made no build for an NPU\n"
                     : printable(fmt::format("--require-npu: left on the CPU: {}", fmt::join(names, ", "))) + "\n";
  report.status = ExitStatus::kFinding;
}

/// A build cannot be made smaller, but a compiler that fails in the same way can be given smaller models. Returns the
/// targets to try in turn: such a compiler, if there is one, and the build.
std::vector<targets::TargetPtr> targets_behind_build(const Arguments& arguments, const triage::TestCase& test) {
  const targets::TargetPtr build = targets::make_precompiled(arguments.compiled.value_or(""), arguments.delegate);
  const triage::Outcome seen = judge_in_worker(*build, test, kernels::Path::kVector, targets::kLimitsForModels);
  const npu_sim::Npu* npu = npu_of_build(seen.compiled);
  std::vector<targets::TargetPtr> compilers;
  compilers.reserve(arguments.targets.size());
  for (const std::string& name : arguments.targets) compilers.push_back(targets::make_target(name));
  if (auto usual = attempt([] { return targets::make_target("vela"); }); usual && compilers.empty()) {
    compilers.push_back(*usual);
  }
  for (targets::TargetPtr compiler : seen.failed() ? compilers : std::vector<targets::TargetPtr>()) {
    if (npu != nullptr && !targets::TargetKeys(targets::pairs_in(compiler->name())).take("npu")) {
      compiler = compiler->on(*npu);
    }
    if (!compiler) continue;
    const triage::Outcome own = judge_in_worker(*compiler, test, kernels::Path::kVector, targets::kLimitsForModels);
    if (own.kind == seen.kind && own.rule == seen.rule && own.outputs == seen.outputs) {
      tell(fmt::format("note: {} fails just as the build does, so it compiles the smaller models", compiler->name()));
      return {compiler, build};
    }
  }
  if (seen.failed()) {
    tell(
        "note: no compiler fails just as the build does, so the model stays whole; name the build's own with --target");
  }
  return {build};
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
  triage::TriageOptions options{.trials = {targets::kLimitsForModels}, .synthetic = arguments.synthetic};
  for (const std::string& target : arguments.targets) options.releases.push_back(targets::make_target(target));
  if (options.releases.empty() && !arguments.compiled) options.releases.push_back(targets::make_target("builtin"));
  const fs::path folder = arguments.out.value_or("");
  check_replaceable(folder, arguments.path);
  const triage::TestCase test = whole_test_of(load_model(arguments, Use::kOnTarget));

  Report report{.status = ExitStatus::kUnsupported};
  for (const targets::TargetPtr& target :
       arguments.compiled ? targets_behind_build(arguments, test) : options.releases) {
    triage::Outcome outcome = judge_in_worker(*target, test, kernels::Path::kVector, targets::kLimitsForModels);
    if (outcome.failed()) {
      formats::make_folder(folder);
      target->prepare();
      auto [finding, small, group] = investigate(target, test, outcome, options);
      outcome = finding.outcome;
      if (outcome.failed()) {
        formats::SetAside earlier(folder);
        for (const fs::path& name : report_files_in(folder)) earlier.move(name);
        save_report(folder, finding, small);
        const std::optional<std::string> release = first_bad_release(finding);
        return {fails_run(arguments, outcome.assumptions) ? ExitStatus::kFinding : ExitStatus::kWell,
                fmt::format(
                    "{}: {} of {} {} are left\n{}\n  {}\n{}{}report: {}\n", finding.name, finding.operators,
                    finding.original_operators, test.source.format->operator_noun, printable(headline(outcome)),
                    triage::describe(outcome.assumptions),
                    describe(outcome.location, "  ") + describe_code(outcome, "  ") + describe(finding.diagnosis, "  "),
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
  const Model model = load_model(arguments, Use::kOnTarget);
  const std::vector<int64_t> labels = read_labels(arguments, model.data.count());
  const std::string& left_out = model.stored.left_out;
  if (!left_out.empty() && !labels.empty()) fail(ErrorKind::kUnsupported, "{}: {}", arguments.path, left_out);
  if (arguments.tensors && model.stored.source.format != &frontends::kTflite) {
    fail(ErrorKind::kBadInput, "--tensors is for a TFLite model");
  }
  triage::TestCase test = test_of(model, model.inputs);
  triage::Outcome outcome;
  std::optional<Survey> surveyed;
  if (model.is_data_set) surveyed = survey(arguments, *target, model, test, labels, out, targets::kLimitsForModels);
  if (surveyed && arguments.dumps.empty()) {
    Judged judged = judge_surveyed(arguments, *target, model, *surveyed);
    std::tie(test, outcome) = std::tuple(std::move(judged.test), std::move(judged.outcome));
  } else {
    if (surveyed) test = whole_test_of(model);
    outcome = judge_and_confirm(*target, test, targets::kLimitsForModels);
  }
  if (arguments.compiled && model.stored.is_sized_by_inputs && outcome.kind == Kind::kLostIo &&
      outcome.compiled.empty()) {
    fail(
        ErrorKind::kBadInput,
        "{} is built for other sizes than the inputs have: {}; give the samples as a stack, with one more leading axis",
        *arguments.compiled, outcome.detail);
  }
  const npu_sim::Npu* npu = npu_of_build(outcome.compiled);
  if (device != nullptr && npu != nullptr && npu != device) outcome = refused_by(*device, std::move(outcome.compiled));

  const std::string name = arguments.compiled.value_or(target->name());
  const std::string version = target->version();
  Report report{
      .text = fmt::format("{}{}{}\n{}\n", printable(name),
                          version.empty() ? "" : fmt::format(" (version {})", printable(version)),
                          npu == nullptr ? "" : fmt::format(", built for {}", npu->name), printable(headline(outcome))),
      .json = {{"target", name},
               {"version", version},
               {"npu", npu == nullptr ? nlohmann::json() : nlohmann::json(npu->name)},
               {"drawn_inputs", model.drawn},
               {"kind", name_of(outcome.kind)},
               {"stage", outcome.stage},
               {"reason", outcome.reason},
               {"detail", outcome.detail}}};
  if (outcome.failed()) {
    add_evidence(report.json, outcome);
    report.text += fmt::format("  {}\n{}", triage::describe(outcome.assumptions),
                               describe(outcome.location, "  ") + describe_code(outcome, "  "));
  }
  add_outputs(report, out && !surveyed ? &out : nullptr, test, outcome, model.stored.output_types);
  if (surveyed) add_survey(report, out, *surveyed, model, !labels.empty(), outcome.failed());
  for (const triage::Violation& violation : outcome.violations) {
    if (violation.message != outcome.detail) report.text += fmt::format("  also {}\n", describe(violation));
  }
  if (&test.dialect() == &triage::layer_dialect()) {
    add_layers(report, test, outcome, arguments.tensors ? &out : nullptr);
  }
  if (out && !outcome.compiled.empty() && !arguments.compiled) {
    out.write(npu_sim::container_of(outcome.compiled)->file_name(), outcome.compiled);
  }
  if (outcome.kind == Kind::kSkipped || !left_out.empty()) report.status = ExitStatus::kUnsupported;
  if (!left_out.empty()) {
    report.complaint = printable(fmt::format("{}: {}; only what comes before was compared", arguments.path, left_out));
    report.json["left_out"] = left_out;
  }
  if (!arguments.dumps.empty()) add_dumps(report, arguments, test, outcome);
  if (arguments.require_npu) add_cpu_operators(report, outcome);
  if (outcome.failed() && fails_run(arguments, outcome.assumptions)) report.status = ExitStatus::kFinding;
  return report;
}

}  // namespace tosafuzz::cli
