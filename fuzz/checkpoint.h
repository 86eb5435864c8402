#pragma once

#include <nlohmann/json.hpp>

#include "fuzz/campaign.h"

// The files that let a campaign go on. They are for one release alone, and no stored format.
namespace tosafuzz::fuzz {

/// Writes a value with a checksum, and waits until it is on the disk.
void write_sealed(const std::filesystem::path& file, const nlohmann::json& value);
/// Throws kBadInput unless the file is as write_sealed() left it.
nlohmann::json read_sealed(const std::filesystem::path& file);

/// Where the reduced cases of a campaign's groups are kept.
std::filesystem::path case_store_in(const std::filesystem::path& out);

/// The same for all shards of one campaign, wherever each has its peers installed.
std::string campaign_id(const Campaign& campaign, std::span<const KnownFault> known);

class Checkpoints {
 public:
  explicit Checkpoints(const Campaign& campaign);

  void save(nlohmann::json state) const;
  /// Nothing if there is none. Throws kBadInput if it is damaged, or of a campaign that would make other cases.
  std::optional<nlohmann::json> load() const;
  bool exists() const;

 private:
  std::filesystem::path out_;
  std::filesystem::path file_;
  nlohmann::json identity_;
};

}  // namespace tosafuzz::fuzz
