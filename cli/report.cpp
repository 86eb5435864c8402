#include "cli/report.h"

#include <fmt/ranges.h>
#include <cstdio>

#include "cli/output_folder.h"
#include "formats/file.h"
#include "formats/json.h"
#include "formats/npy.h"
#include "tosa/floats.h"
#include "triage/finding.h"

namespace tosafuzz::cli {
namespace {

std::string first_values(const formats::Array& array, tosa::DType dtype) {
  constexpr size_t kShown = 12;
  const size_t size = array.type.size;
  std::string text;
  for (size_t i = 0; i < std::min(array.data.size() / size, kShown); ++i) {
    const uint64_t bits = load_le(&array.data[i * size], array.type.size);
    const bool is_signed = array.type.kind == 'i' || info(dtype).is_float;
    text += " " + (is_signed ? format_element(dtype, sign_extend(bits, 8 * array.type.size)) : fmt::format("{}", bits));
  }
  return array.data.size() / size > kShown ? text + " ..." : text;
}

}  // namespace

ExitStatus status_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::kBadInput: return ExitStatus::kBadInput;
    case ErrorKind::kInvalid: return ExitStatus::kInvalid;
    case ErrorKind::kUnpredictable: return ExitStatus::kUnpredictable;
    case ErrorKind::kUnsupported: return ExitStatus::kUnsupported;
    default: return ExitStatus::kFinding;
  }
}

std::string_view verdict_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::kBadInput: return "bad_input";
    case ErrorKind::kInvalid: return "invalid";
    case ErrorKind::kUnpredictable: return "unpredictable";
    case ErrorKind::kUnsupported: return "unsupported";
    case ErrorKind::kBadStream: return "bad_stream";
    case ErrorKind::kLostIo: return "lost_io";
    case ErrorKind::kCrash: return "crash";
    case ErrorKind::kTimeout: return "timeout";
    case ErrorKind::kInternal: break;
  }
  return "internal_error";
}

std::string describe(const Error& error) {
  std::string message = printable(error.message());
  switch (error.kind()) {
    case ErrorKind::kInvalid:
    case ErrorKind::kUnpredictable: return fmt::format("{}: {} [{}]", verdict_of(error.kind()), message, error.label());
    case ErrorKind::kBadStream: return "bad stream: " + message;
    case ErrorKind::kInternal: return "internal error: " + message;
    default: return message;
  }
}

Report report_of(const Error& error) {
  return {status_of(error.kind()),
          {},
          {{"verdict", verdict_of(error.kind())}, {"cause", error.label()}, {"error", error.message()}},
          describe(error)};
}

nlohmann::json describe_tensor(Report& report, std::string_view role, std::string_view name,
                               const formats::Array& array, tosa::DType dtype) {
  if (array.type == NumberType{'f', 4}) dtype = tosa::DType::kFp32;
  if (array.type == NumberType{'f', 2}) dtype = tosa::DType::kFp16;
  const std::string type =
      info(dtype).is_float && array.type.kind != 'f' ? std::string(name_of(dtype)) : name_of(array.type);
  report.text +=
      fmt::format("{} {}: {}{}{}\n", role, printable(name), type, format_list(array.shape), first_values(array, dtype));
  return {{"name", name}, {"dtype", type}, {"shape", array.shape}};
}

std::string add_quantization(nlohmann::json& entry, const Quantization& quantization) {
  const bool has_one = quantization.scales.size() == 1;
  const int64_t zero_point = quantization.zero_points.empty() ? 0 : quantization.zero_points.front();
  entry["scale"] = has_one ? nlohmann::json(quantization.scales.front()) : nullptr;
  entry["zero_point"] = has_one ? nlohmann::json(zero_point) : nullptr;
  return has_one ? fmt::format(", scale {}, zero point {}", quantization.scales.front(), zero_point) : "";
}

void add_output(Report& report, OutputFolder& folder, std::string_view name, const formats::Array& array,
                tosa::DType dtype) {
  nlohmann::json& outputs = report.json["outputs"];
  nlohmann::json entry = describe_tensor(report, fmt::format("output {}", outputs.size()), name, array, dtype);
  if (folder) {
    entry["file"] = folder.write(fmt::format("output{}.npy", outputs.size()),
                                 formats::write_npy(array.type, array.shape, array.data));
  }
  outputs.push_back(std::move(entry));
}

void tell(std::string_view remark) { fmt::print(stderr, "tosafuzz: {}\n", printable(remark)); }

void tell_of_drawn_inputs(std::span<const size_t> indices, uint64_t seed) {
  constexpr size_t kMostNamed = 8;
  if (indices.empty()) return;
  const std::string which = indices.size() > kMostNamed
                                ? fmt::format("{} inputs", indices.size())
                                : fmt::format("input{} {}", indices.size() > 1 ? "s" : "", fmt::join(indices, ", "));
  tell(fmt::format("note: no --input for {}; random values were drawn from --seed {}", which, seed));
}

void print(const Report& report, bool as_json) {
  const std::string text = as_json ? formats::json_text(report.json) : report.text;
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail(ErrorKind::kBadInput, "cannot write to standard output");
  }
  if (!report.complaint.empty()) fmt::print(stderr, "tosafuzz: {}\n", report.complaint);
}

}  // namespace tosafuzz::cli
