#include "targets/target.h"

#include <fmt/format.h>

#include <ranges>

#include "targets/invocations.h"
#include "targets/makers.h"
#include "targets/trials.h"

namespace tosafuzz::targets {
namespace {

bool has_option(const Backend& backend, const std::string& key) {
  return std::ranges::count(backend.options, key, &Option::key) > 0;
}

}  // namespace

Options take_options(std::span<const Option> table, TargetKeys& keys) {
  Options options;
  for (const Option& option : table) {
    const std::optional<std::string> given = keys.take(option.key);
    if (!given) continue;
    if (!option.parse && std::ranges::count(option.values, *given) == 0) {
      fail(ErrorKind::kBadInput, "unknown {} '{}'; the names are {}", option.key, *given,
           fmt::to_string(fmt::join(option.values, ", ")));
    }
    options[option.key] = option.parse ? option.parse(*given) : *given;
  }
  return options;
}

Target::Target(std::shared_ptr<const Backend> backend, Options options)
    : backend_(std::move(backend)), options_(std::move(options)), info_(backend_->info(options_)) {
  static const generators::Support everything;
  if (info_.support == nullptr) info_.support = &everything;
  std::vector<std::string> pairs;
  for (const Option& option : backend_->options) {
    if (const std::string_view value = value_of(options_, option.key); !value.empty()) {
      pairs.push_back(pair_text(option.key, value));
    }
  }
  pairs.insert(pairs.end(), backend_->pairs.begin(), backend_->pairs.end());
  name_ = target_string(backend_->name, pairs);
}

Job Target::configure(Job job) const {
  job.options = &options_;
  job.memory = info_.memory;
  if (!info_.reads(*job.source->format)) job.source = &kNoSource;
  return job;
}

Result<Execution> Target::run(const Job& job) const {
  const Job own = configure(job);
  return attempt([&] {
    if (!info_.refusal.empty()) unsupported(info_.refusal);
    if (!info_.reads(*own.source->format)) {
      unsupported(fmt::format("TOSA in a target that needs {}", info_.sources.front()->title));
    }
    return run_invocations(own, [&](const Job& one) {
      const bool is_cached = info_.is_slow && one.short_timeout && !one.wants_instance;
      return is_cached ? value_or_throw(run_trial(*this, one)) : backend_->run(one);
    });
  });
}

std::shared_ptr<Target> Target::with(Options options) const {
  auto target = std::make_shared<Target>(backend_, std::move(options));
  target->baseline_ = baseline_;
  return target;
}

TargetPtr Target::with_if_possible(Options options) const {
  std::erase_if(options, [](const auto& option) { return option.second.empty(); });
  const auto target = attempt([&] { return with(options); });
  return target && (*target)->info_.refusal.empty() ? *target : nullptr;
}

TargetPtr Target::draw_options(generators::Choices& choices) const {
  Options options = options_;
  for (const Option& option : backend_->options) {
    if (option.draw) option.draw(options, choices);
    if (!option.drawn.empty() && !options.contains(option.key)) options[option.key] = choices.one_of(option.drawn);
  }
  return with(std::move(options));
}

TargetPtr Target::on(const npu_sim::Npu& npu) const {
  const std::string name(npu.name);
  const auto option = std::ranges::find(backend_->options, "npu", &Option::key);
  if (option == backend_->options.end() || std::ranges::count(option->values, name) == 0) return nullptr;
  Options options = options_;
  option->change ? option->change(options, name) : void(options["npu"] = name);
  return with_if_possible(std::move(options));
}

std::vector<TargetPtr> Target::simpler() const {
  std::vector<TargetPtr> targets;
  // A later option may depend on an earlier one, so the later ones are simplified first.
  for (const Option& option : std::views::reverse(backend_->options)) {
    std::vector<std::string> values = option.plainer ? option.plainer(options_) : std::vector<std::string>();
    if (option.plainest && options_.contains(option.key)) values.push_back(*option.plainest);
    for (const std::string& value : values) {
      Options options = options_;
      if (std::exchange(options[option.key], value) == value) continue;
      if (TargetPtr target = with_if_possible(std::move(options))) targets.push_back(std::move(target));
    }
  }
  return targets;
}

TargetPtr Target::without(const std::string& pass) const {
  const std::vector<std::string>& own = info_.general_passes;
  for (const TargetPtr& other : simpler()) {
    const std::vector<std::string>& fewer = other->info_.general_passes;
    if (fewer.size() + 1 == own.size() && std::ranges::count(fewer, pass) < std::ranges::count(own, pass)) {
      return other->without(pass);
    }
  }
  return with(options_);
}

TargetPtr Target::with_options_of(std::string_view target, const std::filesystem::path& folder) const {
  std::vector<std::string> pairs;
  for (const auto& [key, value] : split_pairs(backend_->options.empty() ? "" : pairs_in(target))) {
    const bool is_copy = names_file(key) && !folder.empty();
    pairs.push_back(pair_text(key, is_copy ? (folder / std::filesystem::path(value).filename()).string() : value));
  }
  TargetKeys keys(fmt::to_string(fmt::join(pairs, ",")));
  return with(take_options(backend_->options, keys));
}

TargetPtr Target::ordinary() const {
  std::shared_ptr<const Backend> other = backend_->ordinary();
  if (!other) return nullptr;
  const auto target = std::make_shared<Target>(std::move(other), options_);
  target->baseline_ = baseline_;
  return target;
}

TargetPtr Target::held_to(const Target& earlier) const {
  Options ours = options_;
  Options theirs = earlier.options_;
  for (const std::string key : {"npu", "config", "system", "memory"}) {
    if (theirs.contains(key) && has_option(*backend_, key)) ours.try_emplace(key, theirs[key]);
    if (ours.contains(key)) theirs.try_emplace(key, ours[key]);
  }
  if (ours.contains("npu") && ours["npu"] != theirs["npu"]) {
    fail(ErrorKind::kBadInput, "the two targets are for different NPUs, {} and {}", theirs["npu"], ours["npu"]);
  }
  const std::shared_ptr<Target> target = with(ours);
  target->baseline_ = {earlier.backend_};
  for (const Option& option : earlier.backend_->options) {
    const std::string_view value = value_of(theirs, option.key);
    if (value != value_of(ours, option.key)) target->baseline_.own[option.key] = value;
  }
  return target;
}

void Target::prepare() const {
  backend_->prepare();
  if (has_baseline()) baseline_.backend->prepare();
}

TargetPtr Target::baseline() const {
  if (!has_baseline()) return nullptr;
  Options options = baseline_.own;
  options.insert(options_.begin(), options_.end());
  std::erase_if(options,
                [&](const auto& each) { return each.second.empty() || !has_option(*baseline_.backend, each.first); });
  const auto target = attempt([&] { return std::make_shared<const Target>(baseline_.backend, options); });
  return target && (*target)->info_.refusal.empty() ? *target : nullptr;
}

std::vector<std::filesystem::path> Target::option_files() const {
  std::vector<std::filesystem::path> files;
  for (const auto& [key, value] : options_) {
    if (names_file(key)) files.emplace_back(value);
  }
  return files;
}

std::vector<std::string_view> external_tool_names() {
  std::vector<std::string_view> names;
  for (const Maker& maker : kMakers) {
    if (maker.is_external) names.push_back(maker.name);
  }
  return names;
}

TargetPtr make_target(std::string_view text) {
  const std::string_view name = program_of(text);
  std::vector<std::string_view> names;
  for (const Maker& maker : kMakers) {
    names.push_back(maker.name);
    if (maker.name != name) continue;
    return with_context(fmt::format("target {}", name), [&] {
      TargetKeys keys(pairs_in(text));
      TargetPtr target = maker.make(keys);
      keys.check_all_taken();
      if (!target->info().refusal.empty()) fail(ErrorKind::kBadInput, "{}", target->info().refusal);
      return target;
    });
  }
  fail(ErrorKind::kBadInput, "unknown target '{}'; the names are {}", name, fmt::to_string(fmt::join(names, ", ")));
}

}  // namespace tosafuzz::targets
