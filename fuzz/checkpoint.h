#pragma once

#include "fuzz/campaign.h"

// The files that let a campaign go on. They are for one release alone, and no stored format.
namespace tosafuzz::fuzz {

/// The same for all shards of one campaign, wherever each has its peers installed.
std::string campaign_id(const Campaign& campaign, std::span<const results::KnownResult> known);

/// The contents of a checkpoint's file, which a checksum follows.
struct Checkpoint {
  std::map<std::string, std::string> identity;
  std::string state;

  void serialize(auto& archive) { archive(identity, state); }
};

class Checkpoints {
 public:
  explicit Checkpoints(const Campaign& campaign);

  void save(const std::string& state) const;
  /// Nothing if there is none. Throws kBadInput if it is damaged, or of a campaign that would make other cases.
  std::optional<std::string> load() const;
  bool exists() const;

 private:
  std::filesystem::path out_;
  std::filesystem::path file_;
  std::map<std::string, std::string> identity_;  // All that decides the cases: from its name to its value as JSON.
};

}  // namespace tosafuzz::fuzz
