#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "tosa/tensor_file.h"

// The values that a user gives for a model's inputs: one tensor each, or one for each of many invocations. A data set
// is read one sample at a time, so it need not fit into memory. Every failure is kBadInput, and names the file.
namespace tosafuzz::tosa {

/// What a model takes as one input.
struct InputForm {
  TensorType type;
  Sign sign = Sign::kSigned;
  /// If this has a scale, floats are quantised with it.
  Quantization quantization;
  /// Whether an array may also be a stack if its samples have more or fewer axes of size 1 than the type.
  bool takes_any_rank = false;
};

/// One input's tensor from an array, with floats quantised as TensorFlow Lite's QUANTIZE does it.
Tensor sample_of(formats::Array array, const InputForm& form);

/// The values of one input.
struct Samples {
  /// Each call gives the next sample.
  using Reader = std::function<Tensor()>;

  /// Nothing if one tensor serves for every invocation.
  std::optional<int64_t> count;
  /// Starts at the sample with this index. Readers are independent of each other, also across a fork.
  std::function<Reader(int64_t)> from;
  /// For messages.
  std::string name;
  bool is_quantised = false;

  Tensor first() const { return from(0)(); }
};

/// Opens a file that read_tensor() takes or a stack in one, a folder of such files, an .npz file of samples, or
/// FILE.npz:NAME for one of several arrays.
Samples open_samples(const std::filesystem::path& path, const InputForm& form);

/// The files of a folder in the order of its samples, or none for any other path.
std::vector<std::string> sample_files(const std::filesystem::path& path);
/// The array that open_samples() would take from a file, whole and as it is stored.
formats::Array read_array(const std::filesystem::path& path, const InputForm& form);
Samples samples_of(Tensor value, bool is_stack);

/// The values of all inputs.
class DataSet {
 public:
  using Reader = std::function<std::vector<Tensor>()>;

  DataSet() = default;
  /// Throws if the stacks differ in height.
  explicit DataSet(std::vector<Samples> inputs);

  /// Nothing if no input is a stack.
  std::optional<int64_t> count() const { return count_; }
  Reader from(int64_t first) const;
  /// Some invocations in a row, as stacks. A single one is no stack.
  std::vector<Tensor> stacks(int64_t first, int64_t count) const;

 private:
  std::vector<Samples> inputs_;
  std::optional<int64_t> count_;
};

}  // namespace tosafuzz::tosa
