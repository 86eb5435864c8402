#include "cli/data_set.h"

#include "formats/file.h"
#include "formats/npy.h"

namespace tosafuzz::cli {

void InvocationProgress::show(int64_t done) {
  constexpr int64_t kWidth = 30;
  if (count_ < 2) return;
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  const int64_t filled = done * kWidth / count_;
  line_.update("[{:#<{}}{:<{}}] {} of {}, {:.0f} s left", "", filled, "", kWidth - filled, done, count_,
               seconds * static_cast<double>(count_ - done) / static_cast<double>(std::max<int64_t>(done, 1)));
}

OutputStacks::~OutputStacks() {
  for (size_t i = 0; i < files_.size() && added_ < count_; ++i) {
    std::error_code ignored;
    std::filesystem::remove(folder_.staged(file_name(stem_, i)), ignored);
  }
}

void OutputStacks::add(std::span<const Array> outputs) {
  constexpr size_t kKeptBytes = 128;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Array& output = outputs[i];
    const auto path = [&] { return folder_.staged(file_name(stem_, i)); };
    if (added_ == 0) {
      Shape& shape = beginnings_.emplace_back(output.type, output.shape).shape;
      shape.insert(shape.begin(), count_);
      if (folder_) {
        formats::write_file(path(), write_npy(output.type, shape, {}));
        files_.emplace_back(path(), std::ios::binary | std::ios::app);
      }
    }
    Bytes& kept = beginnings_[i].data;
    std::copy_n(output.data.begin(), std::min(output.data.size(), kKeptBytes - kept.size()), std::back_inserter(kept));
    if (!folder_) continue;
    files_[i] << as_text(output.data);
    if (added_ + 1 == count_) files_[i].close();
    if (!files_[i]) fail(formats::kCannotWrite, "{}: cannot write", path().string());
  }
  ++added_;
}

void add_stack(Report& report, OutputFolder& folder, std::string_view name, const Array& beginning, tosa::DType dtype) {
  nlohmann::json& outputs = report.json["outputs"];
  nlohmann::json entry = describe_tensor(report, fmt::format("output {}", outputs.size()), name, beginning, dtype);
  if (folder) entry["file"] = folder.adopt(OutputStacks::file_name("output", outputs.size()));
  outputs.push_back(std::move(entry));
}

void tell_of_quantising(std::span<const tosa::Samples> given) {
  for (const tosa::Samples& samples : given) {
    if (samples.is_quantised) {
      tell(fmt::format("note: {} holds floats, which are quantised with the input's scale and zero point",
                       samples.name));
    }
  }
}

}  // namespace tosafuzz::cli
