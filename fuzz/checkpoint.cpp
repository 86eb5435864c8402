#include "fuzz/checkpoint.h"

#include <xxhash.h>

#include <ranges>

#include "formats/file.h"
#include "formats/json.h"
#include "formats/workplace.h"

namespace tosafuzz::fuzz {
namespace {

/// Its value is a set of bits, which would tell a user nothing.
constexpr const char* kScopeKey = "--profile or --extensions";

namespace fs = std::filesystem;

/// Change the number with anything that pack() writes, or that changes the cases.
constexpr std::string_view kRelease = TOSAFUZZ_VERSION " (3)";

uint64_t checksum(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

/// By the option that sets each.
nlohmann::json generator_json(const GeneratorOptions& generator) {
  return {{"--seed", generator.seed},
          {"--max-operators", generator.most_operators},
          {kScopeKey, generator.scope},
          {"--invalid", generator.invalid},
          {"--from", generator.from_tflite ? "tflite" : "tosa"},
          {"the generator", generator.uniform}};
}

/// A command's declaration may have been edited.
std::string support_digest(const targets::Target& target, const GeneratorOptions& generator) {
  const generators::Support support = in_scope(target.support(), generator.scope);
  std::string text = std::to_string(support.scope);
  for (const generators::Form form : support.forms) text += name_of(generators::Feature::of(form));
  return fmt::format("{:016x}", checksum(text));
}

std::string without_paths(std::string_view target) {
  std::string text(targets::program_of(target));
  for (const auto& [key, value] : targets::split_pairs(targets::pairs_in(target))) {
    if (key != "path" && key != "supports") text += fmt::format(",{}={}", key, value);
  }
  return text;
}

}  // namespace

void write_sealed(const fs::path& file, const nlohmann::json& value) {
  const std::string text = formats::to_cbor(value);
  Bytes bytes(text.begin(), text.end());
  append_le(bytes, checksum(text), 8);
  formats::write_file(file, bytes, formats::Durability::kSynced);
}

nlohmann::json read_sealed(const fs::path& file) {
  const Bytes bytes = formats::read_file(file);
  const std::string text(as_text(bytes).substr(0, std::max<size_t>(bytes.size(), 8) - 8));
  if (text.empty() || load<uint64_t>(&bytes[text.size()]) != checksum(text)) {
    fail(ErrorKind::kBadInput, "{}: the file is damaged; without --resume the campaign starts again", file.string());
  }
  return formats::from_cbor(text);
}

fs::path case_store_in(const fs::path& out) { return formats::private_folder_in(out) / "cases"; }

std::string campaign_id(const Campaign& campaign, std::span<const KnownFault> known) {
  nlohmann::json json = generator_json(campaign.generator);
  json["shards"] = campaign.shard.count;
  for (const auto& target : campaign.targets) {
    json["targets"].push_back(
        {without_paths(target->name()), target->version(), support_digest(*target, campaign.generator)});
  }
  for (const KnownFault& fault : known) json["known"].push_back(fault.finding.name);
  return fmt::format("{:016x}", checksum(formats::to_cbor(json)));
}

Checkpoints::Checkpoints(const Campaign& campaign)
    : out_(campaign.out),
      file_(formats::private_folder_in(out_) / "checkpoint"),
      identity_(generator_json(campaign.generator)) {
  identity_["the release of tosafuzz"] = kRelease;
  identity_["--shard"] = fmt::format("{}/{}", campaign.shard.number_at(0), campaign.shard.count);
  for (const targets::TargetPtr& target : campaign.targets) {
    identity_["--target"].push_back(target->name());
    identity_["the release of a target"].push_back(target->version());
    identity_["what a target supports"].push_back(support_digest(*target, campaign.generator));
  }
  nlohmann::json& known = identity_["--known"] = nlohmann::json::array();
  for (const fs::path& path : campaign.known) known.push_back((fs::absolute(path) / "").lexically_normal().string());
}

void Checkpoints::save(nlohmann::json state) const {
  write_sealed(file_, {{"identity", identity_}, {"state", std::move(state)}});
}

std::optional<nlohmann::json> Checkpoints::load() const {
  if (!exists()) return std::nullopt;
  nlohmann::json stored = read_sealed(file_);
  for (const auto& [key, now] : identity_.items()) {
    if (const nlohmann::json& then = stored["identity"][key]; then != now) {
      if (key == kScopeKey) fail(ErrorKind::kBadInput, "{}: cannot resume, since {} has changed", out_.string(), key);
      fail(ErrorKind::kBadInput, "{}: cannot resume, since {} was {} and is now {}", out_.string(), key,
           formats::compact_text(then), formats::compact_text(now));
    }
  }
  return std::move(stored["state"]);
}

bool Checkpoints::exists() const { return formats::path_exists(file_); }

}  // namespace tosafuzz::fuzz
