#include <fmt/format.h>

#include <fmt/ranges.h>
#include <set>
#include "frontends/tflite.h"
#include "targets/external_tool.h"
#include "targets/makers.h"
#include "targets/runtime/costs.h"
#include "targets/runtime/simulated.h"
#include "targets/vela/driver.h"
#include "targets/vela/flags.h"
#include "targets/vela/instrument.h"
#include "targets/vela/messages.h"
#include "targets/vela/support.h"
#include "tosa/serializer/serializer.h"
#include "tosa/verifier.h"
#include "vela_shapes.h"

namespace tosafuzz::targets {
namespace {

using std::chrono::milliseconds;

/// An instrumented build gets this many times as long. A timeout counts only if the ordinary build has one too.
constexpr int64_t kInstrumentedSlowness = 2;

/// Returns where to look for Vela: on the PATH, and then where ./run installs it in the build folder.
std::vector<std::string> places_of_vela() {
  std::vector<std::string> places{"vela"};
  std::error_code error;
  const auto self = std::filesystem::read_symlink("/proc/self/exe", error);
  if (!error) places.push_back(self.parent_path().parent_path() / "vela/bin/vela");
  return places;
}

/// Returns a .tflite file with one int8 ADD, which every release compiles for every NPU.
Bytes single_add() {
  frontends::LayerBuilder builder;
  const frontends::TensorId x = builder.input({"x", frontends::kInt8, {1, 1, 1, 2}, {{1}, {0}}});
  builder.output(builder.addition(x, x));
  return frontends::write_tflite(builder.network());
}

class VelaBackend final : public Backend {
 public:
  VelaBackend(const ExternalTool& tool, const vela::Settings& settings, bool command_only)
      : Backend("vela", tool.pairs),
        build_(vela::instrumented_build(tool.program)),
        driver_(tool.program, settings, command_only, build_.transform([](const auto& build) { return build.scope; })),
        given_timeout_(tool.timeout),
        config_(settings.config),
        args_(settings.args) {
    options = vela::vela_options(&driver_.release());
    if (!config_.empty() || !args_.empty()) try_users_settings(settings);
    if (!build_) return;
    ordinary_ = std::make_shared<VelaBackend>(ExternalTool{build_->ordinary, {}, tool.timeout}, settings, command_only);
  }

  Info info(const Options& chosen) const override {
    const vela::Release& release = driver_.release();
    vela::Settings settings = vela::settings_of(chosen, &release);
    Info info{.version = release.version,
              .sources = {&frontends::kTflite},
              .names_findings_by_npu = true,
              .keeps_state = true,
              .shape_rules = kVelaShapes};
    if (build_) info.source_scope = build_->scope;
    if (const std::string lacked = lacking(settings); !lacked.empty()) {
      info.refusal = fmt::format("Vela {} has no {}", release.version, lacked);
      settings.release = nullptr;
    }
    info.npu = completions(settings).front().npu;
    // The modes of a vendor's file may mean anything, whatever their names are.
    for (size_t mode = 0; mode < npu_sim::timing::kMemoryModeNames.size() && settings.config.empty(); ++mode) {
      if (settings.memory.starts_with(npu_sim::timing::kMemoryModeNames.at(mode))) {
        info.memory = static_cast<npu_sim::timing::MemoryMode>(mode);
      }
    }
    info.own_command = command_line(settings);
    // A bug report holds a copy of the vendor's file.
    if (const std::filesystem::path file = settings.config; !file.empty()) {
      std::ranges::replace(info.own_command, file.string(), "./" + file.filename().string());
    }
    info.own_command.insert(info.own_command.begin(), "vela");
    info.own_command.emplace_back(tosa::kGraphFile);
    // The legacy core's TOSA reader was an experiment on drafts of the format.
    const bool is_legacy_by_default =
        release.generation().legacy_for_tosa && info.npu->product != npu_sim::Product::kU85;
    if (settings.core.empty() ? is_legacy_by_default : settings.core == vela::kLegacyCore) return info;
    info.sources.insert(info.sources.begin(), &frontends::kTosa);
    info.support = &vela::support_on(info.npu->product);
    return info;
  }

  Execution run(const Job& job) const override {
    const Bytes file = file_for(job);
    const vela::Settings settings = vela::settings_of(*job.options, &driver_.release());
    if (job.code_trace != nullptr && job.code_trace->wants_dump) {
      job.code_trace->dump = driver_.dump(*job.source->format, file, settings, timeout_for(job, file));
    }
    vela::Build build = driver_.compile(*job.source->format, file, settings, timeout_for(job, file), job.code_trace);
    Execution execution = simulate(std::move(build.model), job, vela::kStage);
    if (build.cycles) execution.costs[kCompilersCycles] = *build.cycles;
    execution.compiler_bytes = build.peak_bytes;
    return execution;
  }

  void prepare() const override {
    driver_.prepare({});
    driver_.prepare_drawn_flags();
    // Triage tries the user's file and flags on other NPUs, and the file without the flags.
    driver_.prepare({.config = config_});
    driver_.prepare({.args = args_, .config = config_});
    if (ordinary_) ordinary_->prepare();
  }

  std::shared_ptr<const Backend> ordinary() const override { return ordinary_; }

  std::vector<std::filesystem::path> files() const override { return {driver_.code()}; }

 private:
  /// Throws kBadInput if Vela rejects the user's file or flags. Every case would otherwise be a finding.
  void try_users_settings(vela::Settings settings) const {
    settings.release = &driver_.release();
    if (!lacking(settings).empty()) return;
    const auto compile = [&](const vela::Settings& whole) {
      return attempt([&] { return driver_.compile(frontends::kTflite, single_add(), whole, std::chrono::minutes(1)); });
    };
    std::set<std::pair<std::string_view, std::string_view>> tried;
    for (const vela::Settings& whole : completions(settings)) {
      if (!tried.emplace(whole.system, whole.memory).second) continue;
      const Result<vela::Build> build = compile(whole);
      // A build that fails without the user's settings too is a matter for the campaign.
      if (build || build.error().kind() == ErrorKind::kTimeout || !compile({.npu = whole.npu})) continue;
      const std::string flags = fmt::to_string(fmt::join(command_line(whole), " "));
      fail(ErrorKind::kBadInput, "Vela cannot compile a single ADD with {}: {}", flags, build.error().message());
    }
  }

  Bytes file_for(const Job& job) const {
    const std::string_view old_tosa = driver_.release().generation().old_tosa;
    if (job.source->is_imported() || old_tosa.empty()) {
      return job.source->file.empty() ? tosa::serialize(job.graph) : job.source->file;
    }
    if (!tosa::verify(job.graph)) unsupported(fmt::format("an invalid graph as TOSA {}", old_tosa));
    return tosa::serialize_as(job.graph, old_tosa);
  }

  /// Allows about 100 times what Vela needs for such a model, or 10 times with `short_timeout`. Vela can be slow
  /// without hanging: it may cut a tensor into thousands of stripes, or search long to fit tensors into a small arena.
  milliseconds timeout_for(const Job& job, ByteView file) const {
    const int64_t given = given_timeout_.count();
    const int64_t slowness = build_ ? kInstrumentedSlowness : 1;
    const int64_t seconds =
        given > 0 ? given : slowness * (20 + std::ssize(job.graph.nodes) / 5 + std::ssize(file) / 50000);
    if (job.short_timeout) return std::chrono::seconds(std::max(seconds / 10, std::min<int64_t>(seconds, 2)));
    int64_t largest = 0;
    for (const tosa::Value& value : job.graph.values) largest = std::max(largest, value.type.size());
    const int64_t more = std::min<int64_t>(largest / 1000 + 2 * std::ssize(job.graph.nodes), 180);
    return std::chrono::seconds(seconds + (given > 0 ? 0 : slowness * more));
  }

  std::optional<vela::InstrumentedBuild> build_;
  mutable vela::Driver driver_;
  std::shared_ptr<const Backend> ordinary_;
  std::chrono::seconds given_timeout_;  // Zero unless the user gave one.
  std::string config_;
  std::string args_;
};

}  // namespace

TargetPtr make_vela(TargetKeys& keys) {
  const std::vector<Option> table = vela::vela_options(nullptr);
  // The values that come out of `args` are checked like those that were given as options.
  std::vector<std::string> pairs;
  for (const auto& [key, value] : vela::with_flags_lifted(take_options(table, keys))) {
    pairs.push_back(pair_text(key, value));
  }
  TargetKeys lifted(fmt::to_string(fmt::join(pairs, ",")));
  const Options options = take_options(table, lifted);
  const vela::Settings settings = vela::settings_of(options, nullptr);
  const std::optional<std::string> via = keys.take("via");
  if (via && via != "command") fail(ErrorKind::kBadInput, "via can only be 'command', not '{}'", *via);
  ExternalTool tool = take_tool(keys, places_of_vela(), "pip install ethos-u-vela", std::chrono::seconds(0));
  // In a target string, `via` comes after `path` and before `timeout`.
  if (via) tool.pairs.insert(tool.pairs.end() - (tool.timeout.count() > 0 ? 1 : 0), "via=" + *via);
  return std::make_shared<Target>(std::make_shared<VelaBackend>(tool, settings, via.has_value()), options);
}

}  // namespace tosafuzz::targets
