#pragma once

#include "fuzz/campaign.h"

// The checkpoints from which a campaign resumes. Their format is not stable: only the same release can read them.
namespace tosafuzz::fuzz {

/// Returns an id that all shards of one campaign share, wherever each has its external tools installed.
std::string campaign_id(const Campaign& campaign, std::span<const results::KnownResult> known);

/// The contents of a checkpoint file. On disk, the release and a checksum follow.
struct Checkpoint {
  std::map<std::string, std::string> identity;
  std::string state;

  void serialize(auto& archive) { archive(identity, state); }
};

class Checkpoints {
 public:
  explicit Checkpoints(const Campaign& campaign);

  void save(const std::string& state) const;
  /// Returns the saved state, if any. Throws kBadInput if it is damaged, or its campaign would generate other cases.
  std::optional<std::string> load() const;
  bool exists() const;

 private:
  std::filesystem::path out_;
  std::filesystem::path file_;
  std::map<std::string, std::string> identity_;  // Every setting that determines the cases, by name, as JSON text.
};

}  // namespace tosafuzz::fuzz
