#include "formats/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <system_error>

#include "formats/allocator.h"
#include "formats/error.h"
#include "formats/limits.h"

namespace tosafuzz::formats {
namespace {

namespace fs = std::filesystem;

struct Closer {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, Closer>;

std::error_code last_error() { return {errno, std::generic_category()}; }

[[noreturn]] void cannot(std::string_view action, const fs::path& path, std::error_code why) {
  fail(action == "read" ? Cause(ErrorKind::kBadInput) : kCannotWrite, "{}: cannot {}: {}", path.string(), action,
       why.message());
}

std::error_code write_in_place(const fs::path& path, ByteView bytes, Durability durability) {
  const File file(std::fopen(path.c_str(), "wb"));
  if (!file) return last_error();
  if (!bytes.empty() && std::fwrite(bytes.data(), bytes.size(), 1, file.get()) != 1) return last_error();
  if (std::fflush(file.get()) != 0) return last_error();
  return durability == Durability::kCached || fsync(fileno(file.get())) == 0 ? std::error_code() : last_error();
}

Bytes read_to_end(std::FILE* file, const struct stat& status) {
  check_limit(Limit::kFile, status.st_size, ErrorKind::kBadInput, "the file is larger");
  const bool is_device = S_ISCHR(status.st_mode) && isatty(fileno(file)) == 0;
  // A pipe has no size, so read until a read comes up short. The extra byte makes that the first read for a file.
  std::vector<Bytes> pieces;
  int64_t total = 0;
  for (int64_t room = status.st_size + 1; std::feof(file) == 0; room = 1 << 20) {
    Bytes& piece = pieces.emplace_back();
    piece.reserve(room);
    fault_in(piece.data(), room);
    piece.resize(room);
    piece.resize(std::fread(piece.data(), 1, piece.size(), file));
    if (std::ferror(file) != 0) fail(ErrorKind::kBadInput, "cannot read: {}", last_error().message());
    if (is_device && !piece.empty()) fail(ErrorKind::kBadInput, "this is a device, not a file");
    total += std::ssize(piece);
    check_limit(Limit::kFile, total, ErrorKind::kBadInput, "the file is larger");
    check_limit(Limit::kPipe, total - status.st_size, ErrorKind::kBadInput, "the pipe gives more");
  }
  Bytes bytes = std::move(pieces.front());
  bytes.reserve(total);
  for (const Bytes& piece : std::span(pieces).subspan(1)) bytes.insert(bytes.end(), piece.begin(), piece.end());
  return bytes;
}

fs::path temporary_beside(const fs::path& path) {
  return path.parent_path() / fmt::format(".tosafuzz-{}.tmp", getpid());
}

/// Empty, unless they are confined. A worker of a worker has one within the other.
std::vector<fs::path>& temporary_roots() {
  static std::vector<fs::path> roots;
  return roots;
}

fs::path temporary_place(std::error_code& error) {
  return temporary_roots().empty() ? fs::absolute(fs::temp_directory_path(error), error) : temporary_roots().back();
}

}  // namespace

Bytes read_file(const fs::path& path) {
  const File file(std::fopen(path.c_str(), "rb"));
  struct stat status{};
  if (!file || fstat(fileno(file.get()), &status) != 0) cannot("read", path, last_error());

  return with_context([&] { return path.string(); }, [&] { return read_to_end(file.get(), status); });
}

void write_file(const fs::path& path, ByteView bytes, Durability durability) {
  if (path.has_parent_path()) make_folder(path.parent_path());
  std::error_code error;
  const fs::file_status status = fs::symlink_status(path, error);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    // Renaming would replace the device, pipe or link itself.
    error = write_in_place(path, bytes, Durability::kCached);
  } else {
    const fs::path temporary = temporary_beside(path);
    error = write_in_place(temporary, bytes, durability);
    if (!error) fs::rename(temporary, path, error);
    if (error) unlink(temporary.c_str());
  }
  if (error) cannot("write", path, error);
}

void check_writable(const fs::path& path) {
  if (path.has_parent_path()) make_folder(path.parent_path());
  if (is_folder(path)) cannot("write", path, std::make_error_code(std::errc::is_a_directory));
  std::error_code error;
  const fs::file_status status = fs::symlink_status(path, error);
  if (path_exists(path) && !fs::is_regular_file(status)) {
    if (eaccess(path.c_str(), W_OK) != 0) cannot("write", path, last_error());
    return;
  }
  const fs::path trial = temporary_beside(path);
  error = write_in_place(trial, {}, Durability::kCached);
  unlink(trial.c_str());
  if (error) cannot("write", path, error);
}

bool have_same_bytes(const fs::path& a, const fs::path& b) {
  std::error_code error;
  return fs::is_regular_file(a, error) && fs::is_regular_file(b, error) &&
         fs::file_size(a, error) == fs::file_size(b, error) &&
         attempt([&] { return read_file(a) == read_file(b); }).value_or(false);
}

std::vector<fs::path> files_below(const fs::path& folder) {
  std::vector<fs::path> files;
  if (!is_folder(folder)) return files;
  std::error_code error;
  for (fs::recursive_directory_iterator next(folder, error), end; !error && next != end; next.increment(error)) {
    if (!fs::is_directory(next->symlink_status(error))) files.push_back(next->path().lexically_relative(folder));
  }
  if (error) cannot("read", folder, error);
  std::ranges::sort(files);
  return files;
}

bool is_unfinished(const fs::path& file) {
  return file.filename().string().starts_with(".tosafuzz-") && file.extension() == ".tmp";
}

void make_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) cannot("make the folder", path, error);
}

void replace_folder(const fs::path& from, const fs::path& to) {
  make_folder(to.parent_path());
  std::error_code error;
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_EXCHANGE) == 0) {
    fs::remove_all(from, error);
    return;
  }
  fs::remove_all(to, error);
  if (!error) fs::rename(from, to, error);
  if (error) cannot("write", to, error);
}

fs::path unused_temporary_path() {
  std::error_code error;
  const fs::path place = temporary_place(error);
  uint64_t number = 0;
  if (error || getentropy(&number, sizeof number) != 0) return {};
  return place / fmt::format("tosafuzz-{:016x}", number);
}

void confine_temporary_folders(fs::path root) {
  if (!root.empty()) temporary_roots().push_back(std::move(root));
}

TemporaryFolder::TemporaryFolder() {
  for (const fs::path& root : temporary_roots()) {
    if (mkdir(root.c_str(), S_IRWXU) != 0 && errno != EEXIST) cannot("make the folder", root, last_error());
  }
  std::error_code error;
  std::string name = temporary_place(error) / "tosafuzz-XXXXXX";
  if (error) cannot("use it for temporary files", "$TMPDIR", error);
  if (mkdtemp(name.data()) == nullptr) cannot("make the folder", name, last_error());
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

bool path_exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

}  // namespace tosafuzz::formats
