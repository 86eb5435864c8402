#include "results/stored.h"

#include "formats/file.h"
#include "formats/json.h"
#include "formats/noise.h"
#include "formats/stream.h"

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

static uint64_t hash_on(uint64_t hash, ByteView bytes) {
  for (const uint8_t byte : bytes) hash = formats::derive_seed(hash, byte);
  return hash;
}

std::string fingerprint_of(std::string_view text) { return fmt::format("{:016x}", hash_on(0, as_bytes(text))); }

std::string fingerprint_of_file(const std::filesystem::path& file) {
  constexpr int64_t kPiece = 1 << 16;
  const formats::Stream stream = formats::open_stream(file);
  uint64_t hash = 0;
  for (int64_t left = stream.size; left > 0; left -= kPiece) hash = hash_on(hash, stream.take(std::min(left, kPiece)));
  return fmt::format("{:016x}", hash);
}

}  // namespace tosafuzz::results
