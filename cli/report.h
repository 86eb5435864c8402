#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "formats/array.h"
#include "formats/error.h"
#include "tosa/types.h"

namespace tosafuzz::cli {

class OutputFolder;

enum class ExitStatus : uint8_t { kWell, kFinding, kBadInput, kInvalid, kUnpredictable, kUnsupported };

/// What a command has to say, for a person and for --json.
struct Report {
  ExitStatus status = ExitStatus::kWell;
  std::string text;
  nlohmann::json json = nlohmann::json::object();
  std::string complaint;  // One line for standard error, in either mode.
};

ExitStatus status_of(ErrorKind kind);

/// "invalid", "unpredictable", and so on.
std::string_view verdict_of(ErrorKind kind);

/// The error in one line. A verdict comes first in it, and the rule that was broken last.
std::string describe(const Error& error);

Report report_of(const Error& error);

/// Adds a line with the tensor's first values, and returns its entry for the JSON. Floats that NumPy has no name for
/// need their `dtype` to be shown as numbers.
nlohmann::json describe_tensor(Report& report, std::string_view role, std::string_view name,
                               const formats::Array& array, tosa::DType dtype = tosa::DType::kNone);
/// Lists a result tensor in the report and, if there is a folder, writes it there as outputK.npy.
void add_output(Report& report, OutputFolder& folder, std::string_view name, const formats::Array& array,
                tosa::DType dtype = tosa::DType::kNone);

/// Adds the scale and zero point of an input or output to its entry, and returns them as words.
std::string add_quantization(nlohmann::json& entry, const Quantization& quantization);

/// Tells the user something at once, on standard error.
void tell(std::string_view remark);
/// Says that the inputs with these indices come from --seed, if there are any.
void tell_of_drawn_inputs(std::span<const size_t> indices, uint64_t seed);

void print(const Report& report, bool as_json);

}  // namespace tosafuzz::cli
