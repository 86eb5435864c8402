#include "formats/workplace.h"

#include <fcntl.h>
#include <unistd.h>

#include <system_error>

#include "formats/file.h"

namespace tosafuzz::formats {
namespace {

void remove_unfinished_files(const std::filesystem::path& folder) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (is_unfinished(entry.path())) std::filesystem::remove(entry.path(), ignored);
  }
}

}  // namespace

std::filesystem::path fresh_staging_folder(const std::filesystem::path& out) {
  std::filesystem::path folder = private_folder_in(out) / "staging";
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
  make_folder(folder);
  return folder;
}

Workplace::Workplace(const std::filesystem::path& out) {
  const std::filesystem::path file = private_folder_in(out) / "lock";
  make_folder(out);
  make_folder(file.parent_path());
  lock_ = open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  // Unlike flock(), this kind is not handed on to the workers, which may outlive a killed campaign for a moment.
  struct flock whole{.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (lock_ < 0 || fcntl(lock_, F_SETLK, &whole) != 0) {
    const int problem = errno;
    const bool is_taken = lock_ >= 0 && (problem == EACCES || problem == EAGAIN);
    close(lock_);
    if (is_taken) {
      fail(ErrorKind::kBadInput, "{}: another tosafuzz is writing there; give each its own --out", out.string());
    }
    fail(kCannotWrite, "{}: cannot lock: {}", file.string(), std::generic_category().message(problem));
  }
  remove_unfinished_files(out);
  remove_unfinished_files(file.parent_path());
}

Workplace::~Workplace() { close(lock_); }

}  // namespace tosafuzz::formats
