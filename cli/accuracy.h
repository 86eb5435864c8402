#pragma once

#include "cli/commands.h"

namespace tosafuzz::cli {

/// The classes of --labels, one for each of `count` samples. Empty without that option. Throws kBadInput.
std::vector<int64_t> read_labels(const Arguments& arguments, std::optional<int64_t> count);

/// Counts the samples whose first output names the labelled class.
class Accuracy {
 public:
  /// `labels` must outlive this. Without any, it does nothing.
  Accuracy(std::span<const int64_t> labels, Quantization quantization)
      : labels_(labels), quantization_(std::move(quantization)) {}

  /// The class is the place of the first greatest score. A single score stands for class 1 from 0.5 on, and a single
  /// integer without a scale is the class itself.
  void add(NumberType type, ByteView output);
  int64_t correct() const { return correct_; }

 private:
  std::span<const int64_t> labels_;
  Quantization quantization_;
  size_t seen_ = 0;
  int64_t correct_ = 0;
};

/// Adds the line "accuracy of WHOSE", and `key` to the JSON object "accuracy".
void add_accuracy(Report& report, const char* key, std::string_view whose, int64_t correct, int64_t count);

}  // namespace tosafuzz::cli
