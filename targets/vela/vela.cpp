#include <fmt/format.h>

#include "formats/tflite.h"
#include "targets/compiled.h"
#include "targets/external_tool.h"
#include "targets/makers.h"
#include "targets/vela/driver.h"
#include "targets/vela/messages.h"
#include "targets/vela/support.h"
#include "tosa/serializer/serializer.h"
#include "tosa/verifier.h"

namespace tosafuzz::targets {
namespace {

using std::chrono::milliseconds;

/// What all the settled forms of one target string share.
struct Installation {
  vela::Driver driver;
  /// Its time-out is 0 unless one was given.
  ExternalTool tool;
};

/// The one on the PATH, and then the one that ./run installs into the build folder.
std::vector<std::string> places_of_vela() {
  std::vector<std::string> places{"vela"};
  std::error_code error;
  const auto self = std::filesystem::read_symlink("/proc/self/exe", error);
  if (!error) places.push_back(self.parent_path().parent_path() / "vela/bin/vela");
  return places;
}

class VelaTarget final : public Target {
 public:
  VelaTarget(std::shared_ptr<Installation> installation, const vela::Settings& settings)
      : installation_(std::move(installation)), settings_(settings) {
    std::vector<std::string> pairs = pairs_of(settings_);
    pairs.insert(pairs.end(), installation_->tool.pairs.begin(), installation_->tool.pairs.end());
    name_ = target_string("vela", pairs);
    settings_.release = &release();
    lacks_ = lacking(settings_);
    // A stored finding may name what this release lacks. Such a target refuses every job.
    if (!lacks_.empty()) settings_.release = nullptr;
  }

  std::string name() const override { return name_; }

  std::string version() const override { return release().version; }

  const generators::Support& support() const override {
    static const generators::Support networks{.only_tflite = true};
    // The legacy core's TOSA reader was an experiment on drafts of the format.
    const bool is_default_core = release().is_before(4, 2) && npu()->product != npu_sim::Product::kU85;
    const bool is_legacy = settings_.core.empty() ? is_default_core : settings_.core == vela::kLegacyCore;
    return is_legacy ? networks : vela::support_on(npu()->product);
  }

  TargetPtr draw_options(generators::Choices& choices) const override {
    return with(draw_settings(settings_, choices));
  }

  Result<Execution> run(const Job& job) const override {
    return attempt([&] {
      if (!lacks_.empty()) unsupported(fmt::format("Vela {} has no {}", version(), lacks_));
      if (support().only_tflite && !formats::tflite::is_tflite(job.file)) unsupported("TOSA in Vela's legacy core");
      const Bytes written = release().is_before(4, 4) && !formats::tflite::is_tflite(job.file) ? old_file_of(job.graph)
                            : job.file.empty() ? tosa::serialize(job.graph)
                                               : Bytes();
      const ByteView file = written.empty() ? job.file : written;
      vela::Build build = installation_->driver.compile(file, settings_, timeout_for(job, file));
      try {
        Execution execution = simulate(std::move(build.model), job);
        if (build.cycles) execution.costs["estimated_cycles"] = *build.cycles;
        return execution;
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::kBadInput) throw;
        fail({ErrorKind::kInternal, vela::kStage}, "Vela's model cannot be read: {}", error.message());
      }
    });
  }

  void prepare_variants() const override { installation_->driver.prepare({}); }
  const npu_sim::Npu* npu() const override {
    return settings_.npu != nullptr ? settings_.npu : completions(settings_).front().npu;
  }
  TargetPtr on(const npu_sim::Npu& other) const override {
    const bool can = vela::lacking({.npu = &other, .core = settings_.core, .release = &release()}).empty();
    return can ? with(on_npu(settings_, other)) : nullptr;
  }

  std::vector<TargetPtr> simpler() const override {
    std::vector<TargetPtr> list;
    for (const vela::Settings& settings : simpler_settings(settings_)) list.push_back(with(settings));
    return list;
  }

  TargetPtr with_options_of(std::string_view target) const override {
    TargetOptions options(pairs_in(target));
    return with(vela::take_settings(options));
  }

  std::vector<std::string> own_command() const override {
    std::vector<std::string> words = command_line(settings_);
    words.insert(words.begin(), "vela");
    words.emplace_back("test.tosa");
    return words;
  }

 private:
  TargetPtr with(const vela::Settings& settings) const { return std::make_shared<VelaTarget>(installation_, settings); }

  const vela::Release& release() const { return installation_->driver.release(); }

  static Bytes old_file_of(const tosa::Graph& graph) {
    if (!tosa::verify(graph)) unsupported("an invalid graph as TOSA 0.80");
    return tosa::serialize_as(graph, "0.80");
  }

  /// Some hundred times what Vela needs for a model of this size, or ten times in a hurry. It can be slow without
  /// hanging: it may cut a large tensor into thousands of stripes, or search long for a way to fit many into a small
  /// arena.
  milliseconds timeout_for(const Job& job, ByteView file) const {
    const int64_t given = installation_->tool.timeout.count();
    const int64_t seconds = given > 0 ? given : 20 + std::ssize(job.graph.nodes) / 5 + std::ssize(file) / 50000;
    if (job.short_timeout) return std::chrono::seconds(std::max(seconds / 10, std::min<int64_t>(seconds, 2)));
    int64_t largest = 0;
    for (const tosa::Value& value : job.graph.values) largest = std::max(largest, value.type.size());
    const int64_t more = std::min<int64_t>(largest / 1000 + 2 * std::ssize(job.graph.nodes), 180);
    return std::chrono::seconds(seconds + (given > 0 ? 0 : more));
  }

  std::shared_ptr<Installation> installation_;
  vela::Settings settings_;
  std::string name_;  // A campaign asks for it for each case and group.
  std::string lacks_;
};

}  // namespace

TargetPtr make_vela(TargetOptions& options) {
  vela::Settings settings = vela::take_settings(options);
  const std::optional<std::string> via = options.take("via");
  if (via && via != "command") fail(ErrorKind::kBadInput, "via can only be 'command', not '{}'", *via);
  ExternalTool tool = take_tool(options, places_of_vela(), "pip install ethos-u-vela", std::chrono::seconds(0));
  // A target string has it after the path and before the time-out.
  if (via) tool.pairs.insert(tool.pairs.end() - (tool.timeout.count() > 0 ? 1 : 0), "via=" + *via);
  const std::shared_ptr<Installation> installation(new Installation{{tool.program, settings, via.has_value()}, tool});
  settings.release = &installation->driver.release();
  if (const std::string name = lacking(settings); !name.empty()) {
    fail(ErrorKind::kBadInput, "Vela {} has no {}", settings.release->version, name);
  }
  return std::make_shared<VelaTarget>(installation, settings);
}

}  // namespace tosafuzz::targets
