#include "formats/zip.h"

#include <zip.h>

#include <utility>
#include "formats/error.h"
#include "formats/file.h"
#include "formats/limits.h"
#include "formats/on_demand.h"

namespace tosafuzz::formats {
namespace {

#define LIBZIP(name) TOSAFUZZ_ON_DEMAND(TOSAFUZZ_LIBZIP, name)

template <class MakeSource>
zip_t* open_archive(const MakeSource& make_source) {
  zip_error_t error;
  LIBZIP(zip_error_init)(&error);
  zip_source_t* source = make_source(&error);
  zip_t* archive = source != nullptr ? LIBZIP(zip_open_from_source)(source, ZIP_RDONLY, &error) : nullptr;
  const std::string reason = LIBZIP(zip_error_strerror)(&error);
  LIBZIP(zip_error_fini)(&error);
  if (archive != nullptr) return archive;
  LIBZIP(zip_source_free)(source);
  fail(ErrorKind::kBadInput, "the zip archive is damaged or cut short ({})", reason);
}

}  // namespace

bool is_zip(ByteView file) { return as_text(file).starts_with("PK\3\4"); }

Bytes write_zip(const std::map<std::string, Bytes>& members) {
  const TemporaryFolder folder;
  const std::filesystem::path file = folder.path() / "archive.zip";
  zip_t* archive = LIBZIP(zip_open)(file.c_str(), ZIP_CREATE, nullptr);
  if (archive == nullptr) fail(kCannotWrite, "{}: cannot write", file.string());
  bool is_whole = true;
  for (const auto& [name, bytes] : members) {
    zip_source_t* source = LIBZIP(zip_source_buffer)(archive, bytes.data(), bytes.size(), 0);
    if (source != nullptr && LIBZIP(zip_file_add)(archive, name.c_str(), source, ZIP_FL_ENC_GUESS) >= 0) continue;
    LIBZIP(zip_source_free)(source);
    is_whole = false;
  }
  if (is_whole && LIBZIP(zip_close)(archive) == 0) return read_file(file);
  const std::string why = LIBZIP(zip_strerror)(archive);
  LIBZIP(zip_discard)(archive);
  fail(kCannotWrite, "{}: cannot write: {}", file.string(), why);
}

ZipReader::ZipReader(ByteView file)
    : archive_(open_archive([&](zip_error_t* error) {
                 return LIBZIP(zip_source_buffer_create)(file.data(), file.size(), 0, error);
               }),
               LIBZIP(zip_discard)),
      file_size_(file.size()) {}

ZipReader::ZipReader(const std::filesystem::path& path)
    : archive_(
          open_archive([&](zip_error_t* error) { return LIBZIP(zip_source_file_create)(path.c_str(), 0, -1, error); }),
          LIBZIP(zip_discard)),
      file_size_(open_stream(path).size) {}

std::vector<std::string> ZipReader::names() const {
  std::vector<std::string> list;
  for (zip_int64_t i = 0; i < LIBZIP(zip_get_num_entries)(archive_.get(), 0); ++i) {
    if (const char* name = LIBZIP(zip_get_name)(archive_.get(), i, 0); name != nullptr) list.emplace_back(name);
  }
  return list;
}

bool ZipReader::has(const std::string& name) const {
  return LIBZIP(zip_name_locate)(archive_.get(), name.c_str(), 0) >= 0;
}

Bytes ZipReader::read(const std::string& name) const {
  zip_stat_t stat;
  if (LIBZIP(zip_stat)(archive_.get(), name.c_str(), 0, &stat) != 0) fail(ErrorKind::kBadInput, "not in the archive");
  Unfolding(file_size_).add(stat.size);
  check_limit(Limit::kFile, static_cast<int64_t>(stat.size), ErrorKind::kBadInput, "it is larger");
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> member(LIBZIP(zip_fopen)(archive_.get(), name.c_str(), 0),
                                                                 LIBZIP(zip_fclose));
  if (!member) fail(ErrorKind::kBadInput, "cannot be read ({})", LIBZIP(zip_strerror)(archive_.get()));

  // In pieces, so that a false size costs no memory; and to the end, where the checksum is compared.
  constexpr size_t kPiece = size_t{1} << 16;
  Bytes bytes;
  for (zip_int64_t count = 1; count > 0 && bytes.size() <= stat.size;) {
    const size_t size = bytes.size();
    bytes.resize(size + kPiece);
    count = LIBZIP(zip_fread)(member.get(), &bytes[size], kPiece);
    if (count < 0) fail(ErrorKind::kBadInput, "cannot be read ({})", LIBZIP(zip_file_strerror)(member.get()));
    bytes.resize(size + count);
  }
  if (bytes.size() != stat.size) fail(ErrorKind::kBadInput, "does not have the size that the archive states");
  return bytes;
}

Stream ZipReader::open(const std::string& name) const {
  zip_stat_t stat;
  if (LIBZIP(zip_stat)(archive_.get(), name.c_str(), 0, &stat) != 0) fail(ErrorKind::kBadInput, "not in the archive");
  zip_file_t* opened = LIBZIP(zip_fopen)(archive_.get(), name.c_str(), 0);
  if (opened == nullptr) fail(ErrorKind::kBadInput, "cannot be read ({})", LIBZIP(zip_strerror)(archive_.get()));
  const std::shared_ptr<zip_file_t> member(opened, [archive = archive_](zip_file_t* own) { LIBZIP(zip_fclose)(own); });
  return {static_cast<int64_t>(stat.size), [member, left = stat.size](std::span<uint8_t> buffer) mutable {
            bool is_whole =
                std::cmp_equal(LIBZIP(zip_fread)(member.get(), buffer.data(), buffer.size()), buffer.size());
            left -= buffer.size();
            if (uint8_t more = 0; is_whole && left == 0) is_whole = LIBZIP(zip_fread)(member.get(), &more, 1) == 0;
            if (!is_whole) fail(ErrorKind::kBadInput, "the zip archive is damaged or cut short");
          }};
}

}  // namespace tosafuzz::formats
