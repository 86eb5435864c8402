// The profile command: the estimated time and the memory of some builds, side by side.

#include "profiling/profile.h"

#include "cli/model.h"
#include "cli/output_folder.h"
#include "formats/c_array.h"
#include "formats/file.h"
#include "formats/json.h"
#include "formats/paths.h"
#include "profiling/views.h"
#include "tosa/invocations.h"

namespace tosafuzz::cli {
namespace {

/// Returns the file if it is a driver payload, or a model that has been compiled.
std::optional<Bytes> stream_in(const std::string& path) {
  if (tosa::is_case_path(path)) return std::nullopt;
  Bytes file = formats::read_file_or_array(path);
  return with_context(path, [&] { return is_stream(file); }) ? std::optional(std::move(file)) : std::nullopt;
}

targets::Estimator::Settings settings_of_estimate(const Arguments& arguments) {
  targets::Estimator::Settings settings{.system = formats::expand_home(arguments.system.value_or(""))};
  with_context("--system", [&] { npu_sim::timing::check_system(settings.system); });
  const auto& names = npu_sim::timing::kMemoryModeNames;
  if (arguments.memory) {
    settings.memory =
        static_cast<npu_sim::timing::MemoryMode>(std::ranges::find(names, *arguments.memory) - names.begin());
  }
  return settings;
}

class Profiles {
 public:
  /// A build that cannot be made is listed with its error, so that the others are still shown.
  void add(nlohmann::json build, const std::function<nlohmann::json()>& profile) {
    const auto text =
        attempt([&] { return profiling::in_worker<std::string>([&] { return formats::compact_text(profile()); }); });
    if (text) {
      build.update(nlohmann::json::parse(*text));
    } else {
      if (text.error().kind() == ErrorKind::kBadInput) throw Error(text.error());
      if (!first_error) first_error = text.error().in(build["name"].get<std::string>());
      build["error"] = formats::without_local_paths(describe(text.error()));
    }
    builds.push_back(std::move(build));
  }

  nlohmann::json builds = nlohmann::json::array();
  std::optional<Error> first_error;
};

}  // namespace

Report profile_command(const Arguments& arguments) {
  const targets::Estimator::Settings settings = settings_of_estimate(arguments);
  OutputFolder out(arguments);
  std::vector<targets::TargetPtr> compilers;
  Profiles profiles;
  for (const std::string& path : arguments.paths) {
    Arguments own = arguments;
    own.path = path;
    if (const std::optional<Bytes> file = stream_in(path)) {
      if (!arguments.targets.empty() && arguments.paths.size() == 1) {
        fail(ErrorKind::kBadInput, "{} is compiled already, so it takes no --target", path);
      }
      profiles.add({{"name", path}},
                   [&] { return with_context(path, [&] { return profile_stream(own, *file, settings); }); });
      continue;
    }
    if (compilers.empty()) {
      for (const std::string& text :
           arguments.targets.empty() ? std::vector<std::string>{"builtin"} : arguments.targets) {
        compilers.push_back(target_for(text, arguments.npu ? &npu_sim::npu_named(*arguments.npu) : nullptr));
      }
    }
    const Model model = load_model(own, Use::kOnTarget);
    const bool is_stack = is_stacked(model.stored.graph, model.inputs);
    const triage::TestCase test = test_of(model, is_stack ? tosa::invocation_of(model.inputs, 0) : model.inputs);
    for (const targets::TargetPtr& target : compilers) {
      const std::string name = fmt::format("{}{}{}{}", arguments.paths.size() > 1 ? path + " by " : "",
                                           targets::without_folders(target->name()),
                                           target->version().empty() ? "" : " ", target->version());
      profiles.add(
          {{"name", name}, {"target", targets::without_folders(target->name())}, {"version", target->version()}},
          [&] { return profiling::profile_model(*target, test, settings); });
    }
  }
  if (profiles.first_error && profiles.builds.size() == 1) throw Error(*profiles.first_error);

  Report report{.text = profiling::to_text(profiles.builds)};
  if (out) {
    report.json["page"] = out.write("profile.html", as_bytes(profiling::to_page(profiles.builds)));
    report.json["trace"] = out.write("trace.json", as_bytes(profiling::to_trace(profiles.builds)));
    report.text += fmt::format("page: {}\ntrace: {}\n", printable(report.json["page"].get<std::string>()),
                               printable(report.json["trace"].get<std::string>()));
  }
  for (nlohmann::json& build : profiles.builds) build.erase("timeline");
  report.json["builds"] = profiles.builds;
  report.json["estimate"] = {{"mean_error_percent", profiling::kMeanError},
                             {"worst_error_percent", profiling::kWorstError},
                             {"note", profiling::caveat()}};
  if (const std::optional<Error>& error = profiles.first_error) {
    report.status = status_of(error->kind());
    report.complaint = describe(*error);
  }
  return report;
}

}  // namespace tosafuzz::cli
