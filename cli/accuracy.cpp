#include "cli/accuracy.h"

#include <cmath>

#include "formats/encoding.h"
#include "formats/file.h"
#include "formats/labels.h"
#include "tosa/floats.h"
#include "tosa/open_shapes.h"
#include "tosa/samples.h"

namespace tosafuzz::cli {
namespace {

std::vector<double> numbers_of(NumberType type, ByteView data) {
  std::vector<double> numbers;
  for (size_t at = 0; at < data.size(); at += type.size) {
    const uint64_t bits = load_le(&data[at], type.size);
    const int64_t value = type.kind == 'u' ? static_cast<int64_t>(bits) : sign_extend(bits, 8 * type.size);
    numbers.push_back(type.kind != 'f' ? static_cast<double>(value)
                      : type.size == 8 ? std::bit_cast<double>(bits)
                                       : to_number(type.size == 4 ? tosa::DType::kFp32 : tosa::DType::kFp16, value));
  }
  return numbers;
}

int64_t first_greatest(std::span<const double> scores) { return std::ranges::max_element(scores) - scores.begin(); }

/// A list of classes, or a row of scores for each sample, as in a one-hot array.
std::vector<int64_t> labels_in(const Array& array, int64_t count) {
  const std::vector<double> numbers = numbers_of(array.type, array.data);
  const bool has_rows = array.shape.size() > 1 && array.shape[0] == count && std::ssize(numbers) > count;
  const size_t width = has_rows ? numbers.size() / count : 1;
  std::vector<int64_t> labels;
  for (size_t at = 0; at < numbers.size(); at += width) {
    const double label =
        has_rows ? static_cast<double>(first_greatest(std::span(numbers).subspan(at, width))) : numbers[at];
    if (label < 0 || label > INT32_MAX || label != std::floor(label)) {
      fail(ErrorKind::kBadInput, "element {} is {}, which is no class number", at, label);
    }
    labels.push_back(static_cast<int64_t>(label));
  }
  return labels;
}

}  // namespace

std::vector<int64_t> read_labels(const Arguments& arguments, std::optional<int64_t> count) {
  if (!arguments.truth) return {};
  const std::string& file = *arguments.truth;
  if (!count) fail(ErrorKind::kBadInput, "--labels needs a data set: a stack or a folder of samples as --input");
  const std::string name = formats::to_lower(file);
  std::vector<int64_t> labels;
  if (name.ends_with(".npy") || name.ends_with(".npz") || name.contains(".npz:") || name.ends_with(".json")) {
    const Array array = read_array(
        file, tosa::InputForm{{tosa::DType::kInt32, name.ends_with(".json") ? Shape{tosa::kOpen} : Shape()}});
    labels = with_context(file, [&] { return labels_in(array, *count); });
  } else {
    const Bytes text = formats::read_file(file);
    const std::vector<std::string> samples =
        arguments.inputs.empty() ? std::vector<std::string>() : tosa::sample_files(arguments.inputs.front());
    labels = with_context(file, [&] { return formats::parse_labels(as_text(text), samples); });
  }
  if (std::ssize(labels) != *count) {
    fail(ErrorKind::kBadInput, "{}: has {} labels for {} samples", file, labels.size(), *count);
  }
  return labels;
}

void Accuracy::add(NumberType type, ByteView output) {
  if (labels_.empty()) return;
  const int64_t label = labels_[seen_++];
  const std::vector<double> scores = numbers_of(type, output);
  const bool is_quantised = !quantization_.scales.empty() && !quantization_.zero_points.empty();
  const bool is_class = scores.size() == 1 && type.kind != 'f' && !is_quantised;
  if (const auto classes = std::max<int64_t>(std::ssize(scores), 2); !is_class && label >= classes) {
    fail(ErrorKind::kBadInput, "--labels: sample {} has class {}, but the model's first output has classes 0 to {}",
         seen_ - 1, label, classes - 1);
  }
  const double first = is_quantised
                           ? (scores[0] - static_cast<double>(quantization_.zero_points[0])) * quantization_.scales[0]
                           : scores[0];
  const int64_t chosen = is_class            ? static_cast<int64_t>(first)
                         : scores.size() > 1 ? first_greatest(scores)
                         : first >= 0.5      ? 1
                                             : 0;
  correct_ += chosen == label ? 1 : 0;
}

void add_accuracy(Report& report, const char* key, std::string_view whose, int64_t correct, int64_t count) {
  const double share = static_cast<double>(correct) / static_cast<double>(count);
  report.text += fmt::format("accuracy of {}: {:.2f}% ({} of {})\n", whose, 100 * share, correct, count);
  report.json["accuracy"][key] = {{"correct", correct}, {"samples", count}, {"share", share}};
}

}  // namespace tosafuzz::cli
