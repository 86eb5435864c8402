#include "results/stored.h"

#include "formats/file.h"
#include "formats/json.h"
#include "formats/noise.h"

namespace tosafuzz::results {

using Json = nlohmann::json;

Json load_json(const std::filesystem::path& file) {
  const Bytes text = formats::read_file(file);
  return with_context(file.string(), [&] { return formats::parse_json(as_text(text)); });
}

void save_json(const std::filesystem::path& file, const Json& json) {
  formats::write_file(file, as_bytes(formats::json_text(json)));
}

void check_format(const Json& stored, int format) {
  if (const Json& found = stored.at("format"); found != format) {
    fail(ErrorKind::kBadInput, "it has format {:.40}, but this release reads only {}", found.dump(), format);
  }
}

int64_t count_in(const Json& value, std::string_view key, int64_t most) {
  if (!value.is_number_integer() || value < 0 || value > most) {
    fail(ErrorKind::kBadInput, "\"{}\" must be a whole number from 0 to {}", key, most);
  }
  return value;
}

int64_t count_at(const Json& owner, const char* key, int64_t most) { return count_in(owner.at(key), key, most); }

uint64_t seed_at(const Json& owner, const char* key) {
  const Json value = owner.value(key, Json(0U));
  if (!value.is_number_unsigned()) fail(ErrorKind::kBadInput, "\"{}\" must be a whole number, and not negative", key);
  return value;
}

double figure_in(const Json& value, std::string_view key, double least) {
  if (!value.is_number() || value < least || value > kLargestFigure) {
    fail(ErrorKind::kBadInput, "\"{}\" must be a number from {} to {}", key, least, kLargestFigure);
  }
  return value;
}

double figure_at(const Json& owner, const char* key) { return figure_in(owner.at(key), key); }

const Json::array_t& list_at(const Json& owner, const char* key) {
  if (!owner.at(key).is_array()) fail(ErrorKind::kBadInput, "\"{}\" must be a list", key);
  return owner.at(key).get_ref<const Json::array_t&>();
}

const Json::object_t& members_in(const Json& value, std::string_view key) {
  if (!value.is_object()) fail(ErrorKind::kBadInput, "\"{:.80}\" must be an object", key);
  return value.get_ref<const Json::object_t&>();
}

const Json::object_t& members_at(const Json& owner, const char* key) { return members_in(owner.at(key), key); }

std::string fingerprint_of(std::string_view text) {
  uint64_t hash = 0;
  for (const char c : text) hash = formats::derive_seed(hash, static_cast<uint8_t>(c));
  return fmt::format("{:016x}", hash);
}

}  // namespace tosafuzz::results
