#include "fuzz/checkpoint.h"

#include <xxhash.h>

#include "formats/archive.h"
#include "formats/file.h"
#include "formats/json.h"
#include "formats/workplace.h"

namespace tosafuzz::fuzz {
namespace {

/// Error messages omit this setting's value, a bit set that would tell a user nothing.
constexpr const char* kScopeKey = "--profile or --extensions";

namespace fs = std::filesystem;

/// Raise the number whenever the output of CampaignState::pack() or the generated cases change.
constexpr std::string_view kRelease = TOSAFUZZ_VERSION " (8)";

uint64_t checksum(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

/// Returns the generator's settings, keyed by the words that an error message uses for each.
nlohmann::json generator_json(const GeneratorOptions& generator) {
  std::string models;
  for (const triage::TestCase& model : generator.models) models += std::to_string(checksum(formats::pack(model)));
  return {{"--feedback", generator.uses_edges}, {"--models", checksum(models)},
          {"--seed", generator.seed},           {"--max-operators", generator.most_operators},
          {kScopeKey, generator.scope},         {"--invalid", generator.invalid},
          {"--from", generator.source->name},   {"the generator", generator.uniform}};
}

/// Hashes the type rows that the target supports, since a command target's declaration may have been edited.
std::string support_digest(const targets::Target& target, const GeneratorOptions& generator) {
  const generators::Support support = in_scope(target.support(), generator.scope);
  std::string text = std::to_string(support.scope);
  for (const generators::Form form : support.forms) text += name_of(generators::Feature::of(form));
  return fmt::format("{:016x}", checksum(text));
}

std::string without_paths(std::string_view target) {
  std::string text(targets::program_of(target));
  const std::string portable = targets::without_folders(target);
  for (const auto& [key, value] : targets::split_pairs(targets::pairs_in(portable))) {
    if (key != "path" && key != "supports") text += fmt::format(",{}={}", key, value);
  }
  return text;
}

}  // namespace

std::string campaign_id(const Campaign& campaign, std::span<const results::KnownResult> known) {
  nlohmann::json json = generator_json(campaign.generator);
  json["shards"] = campaign.shard.count;
  for (const auto& target : campaign.targets) {
    json["targets"].push_back(
        {without_paths(target->name()), target->version(), support_digest(*target, campaign.generator)});
    if (const auto earlier = target->baseline()) {
      json["baselines"].push_back({without_paths(earlier->name()), earlier->version()});
    }
  }
  // A user may rename a store's faults while its shards start.
  for (const results::KnownResult& fault : known) {
    json["known"].push_back(fault.id != 0 ? std::to_string(fault.id) : fault.name);
  }
  return fmt::format("{:016x}", checksum(as_text(nlohmann::json::to_cbor(json))));
}

Checkpoints::Checkpoints(const Campaign& campaign)
    : out_(campaign.out), file_(formats::private_folder_in(out_) / "checkpoint") {
  nlohmann::json json = generator_json(campaign.generator);
  json["--shard"] = fmt::format("{}/{}", campaign.shard.number_at(0), campaign.shard.count);
  for (const targets::TargetPtr& target : campaign.targets) {
    json["--target"].push_back(target->name());
    const targets::TargetPtr earlier = target->baseline();
    json["the baseline of --against"].push_back(earlier ? earlier->name() + " " + earlier->version() : "");
    json["the release of a target"].push_back(target->version());
    json["what a target supports"].push_back(support_digest(*target, campaign.generator));
  }
  json["--store"] = campaign.store.empty() ? "" : (fs::absolute(campaign.store) / "").lexically_normal().string();
  nlohmann::json& known = json["--known"] = nlohmann::json::array();
  for (const fs::path& path : campaign.known) known.push_back((fs::absolute(path) / "").lexically_normal().string());
  for (const auto& [key, value] : json.items()) identity_[key] = formats::compact_text(value);
}

void Checkpoints::save(const std::string& state) const {
  std::string bytes = formats::pack(Checkpoint{identity_, state}).append(kRelease);
  bytes += formats::pack(checksum(bytes));
  formats::write_file(file_, as_bytes(bytes), formats::Durability::kSynced);
}

std::optional<std::string> Checkpoints::load() const {
  if (!exists()) return std::nullopt;
  const Bytes bytes = formats::read_file(file_);
  const std::string_view text = as_text(bytes).substr(0, std::max<size_t>(bytes.size(), 8) - 8);
  if (text.empty() || tosafuzz::load<uint64_t>(&bytes[text.size()]) != checksum(text)) {
    fail(ErrorKind::kBadInput, "{}: the file is damaged; without --resume the campaign starts again", file_.string());
  }
  if (!text.ends_with(kRelease)) {
    fail(ErrorKind::kBadInput, "{}: cannot resume, since another release of tosafuzz began this campaign",
         out_.string());
  }
  auto stored = formats::unpack<Checkpoint>(text);
  for (const auto& [key, now] : identity_) {
    if (const std::string& then = stored.identity[key]; then != now) {
      if (key == kScopeKey) fail(ErrorKind::kBadInput, "{}: cannot resume, since {} has changed", out_.string(), key);
      fail(ErrorKind::kBadInput, "{}: cannot resume, since {} was {} and is now {}", out_.string(), key, then, now);
    }
  }
  return std::move(stored.state);
}

bool Checkpoints::exists() const { return formats::path_exists(file_); }

}  // namespace tosafuzz::fuzz
