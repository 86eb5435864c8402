#pragma once

#include <fstream>

#include "cli/output_folder.h"
#include "cli/progress.h"
#include "tosa/samples.h"

// What run, sim and check share to go through a data set in memory that does not grow with it.
namespace tosafuzz::cli {

/// Shows how far a command has come through its invocations.
class InvocationProgress {
 public:
  explicit InvocationProgress(int64_t count) : count_(count) {}
  void show(int64_t done);

 private:
  int64_t count_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  ProgressLine line_;
};

/// The outputs of all invocations, as .npy files STEM0.npy, STEM1.npy and so on that grow as they come. They stay
/// staged until OutputFolder::adopt() takes them, and are removed if the last invocation never comes.
class OutputStacks {
 public:
  OutputStacks(const OutputFolder& folder, std::string stem, int64_t count)
      : folder_(folder), stem_(std::move(stem)), count_(count) {}
  OutputStacks(const OutputStacks&) = delete;
  OutputStacks& operator=(const OutputStacks&) = delete;
  ~OutputStacks();

  /// Adds the outputs of one invocation. Throws kBadInput if they cannot be written.
  void add(std::span<const Array> outputs);
  /// For each output, the shape of the whole stack with only its first few values.
  const std::vector<Array>& beginnings() const { return beginnings_; }

  static std::string file_name(std::string_view stem, size_t output) { return fmt::format("{}{}.npy", stem, output); }

 private:
  const OutputFolder& folder_;
  std::string stem_;
  int64_t count_;
  int64_t added_ = 0;
  std::vector<Array> beginnings_;
  std::vector<std::ofstream> files_;
};

/// Lists one of the stacks in the report, as add_output() does, and takes its file into the folder.
void add_stack(Report& report, OutputFolder& folder, std::string_view name, const Array& beginning,
               tosa::DType dtype = tosa::DType::kNone);

/// Says which of the user's files had floats that were quantised.
void tell_of_quantising(std::span<const tosa::Samples> given);

}  // namespace tosafuzz::cli
