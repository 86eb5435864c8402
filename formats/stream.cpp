#include "formats/stream.h"

#include <fstream>
#include <memory>

#include "formats/error.h"

namespace tosafuzz::formats {

Stream open_stream(const std::filesystem::path& path) {
  std::error_code error;
  const auto size = static_cast<int64_t>(std::filesystem::file_size(path, error));
  const auto file = std::make_shared<std::ifstream>(path, std::ios::binary);
  if (error || !*file) fail(ErrorKind::kBadInput, "{}: cannot read", path.string());
  return {size, [file](std::span<uint8_t> buffer) {
            if (!file->read(reinterpret_cast<char*>(buffer.data()), std::ssize(buffer))) {
              fail(ErrorKind::kBadInput, "the file is cut short");
            }
          }};
}

}  // namespace tosafuzz::formats
