#include "tosa/description.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "formats/error.h"
#include "formats/json.h"

namespace tosafuzz::tosa {
namespace {

using Json = nlohmann::json;

/// Arm's runner refuses any key that it does not know, but takes any tag.
constexpr std::string_view kSourceTag = "imported-from:";

/// Null where the way to it is missing.
const Json& member(const Json& owner, const char* key) {
  static const Json none;
  const auto found = owner.find(key);
  return found != owner.end() ? *found : none;
}

std::vector<std::string> string_list(const Json& description, const char* key) {
  return formats::strings_in(member(description, key), key);
}

double figure(const Json& owner, const char* key, std::optional<double> otherwise = {}) {
  const Json& value = member(owner, key);
  if (value.is_null() && otherwise) return *otherwise;
  if (!value.is_number() || value < 0) fail(ErrorKind::kBadInput, "\"{}\" must be a number, and not negative", key);
  return value;
}

Compliance compliance_of(const Json& tensor) {
  using enum Compliance::Mode;
  const Json& mode = member(tensor, "mode");
  if (mode == "ULP") {
    const Json& info = member(tensor, "ulp_info");
    return {kUlp, figure(info, "ulp"), figure(info, "ulp_lower", figure(info, "ulp"))};
  }
  if (mode == "DOT_PRODUCT") {
    const Json& info = member(tensor, "dot_product_info");
    const double ksb = figure(info, info.contains("ks") ? "ks" : "ksb");
    return {.mode = kDotProduct,
            .absolute = figure(info, "abs_bound", 2 * ksb),
            .variance = figure(info, "variance_error_bound", 4 * 0.4 * ksb),
            .checks_bias = figure(info, "s") >= 3 && figure(info, "s") <= 5};
  }
  if (mode == "MAX_RELATIVE" || mode == "RELATIVE") {
    const Json& info = member(tensor, mode == "RELATIVE" ? "relative_info" : "max_relative_info");
    return {.mode = kMaxRelative,
            .ulp = figure(info, "ulp_bound", 0),
            .absolute = figure(info, "max") * figure(info, "scale"),
            .largest_input = figure(info, "max")};
  }
  return {mode == "FP_SPECIAL" ? kSpecial : mode == "EXACT" ? kExact : kByOperator};
}

}  // namespace

CaseDescription parse_description(std::string_view json) {
  const Json parsed = formats::parse_json(json);
  if (!member(parsed, "tosa_file").is_string()) {
    fail(ErrorKind::kBadInput, "not a case description: it has no string \"tosa_file\"");
  }
  const Json& fails = member(parsed, "expected_failure");
  if (!fails.is_null() && !fails.is_boolean()) fail(ErrorKind::kBadInput, "\"expected_failure\" must be true or false");
  CaseDescription description{parsed["tosa_file"].get<std::string>(),
                              string_list(parsed, "ifm_name"),
                              string_list(parsed, "ifm_file"),
                              {},
                              fails == true};
  // A graph whose only results are its variables has none.
  if (parsed.contains("ofm_name") || !parsed.contains("variable_name")) {
    description.output_names = string_list(parsed, "ofm_name");
  }
  if (description.input_names.size() != description.input_files.size()) {
    fail(ErrorKind::kBadInput, R"("ifm_name" has {} entries, but "ifm_file" has {})", description.input_names.size(),
         description.input_files.size());
  }
  if (const Json& why = member(parsed, "expected_failure_desc"); why.is_string()) description.failure = why;
  if (const Json& tags = member(parsed, "tag"); tags.is_array()) {
    for (const Json& tag : tags) {
      const std::string text = tag.is_string() ? tag.get<std::string>() : "";
      if (text.starts_with(kSourceTag)) description.source_file = text.substr(kSourceTag.size());
    }
  }
  // The cases of the first release name it so.
  if (const Json& model = member(parsed, "tflite_file"); model.is_string()) description.source_file = model;
  description.has_recipes = !member(member(parsed, "meta"), "data_gen").is_null();
  if (const Json& tensors = member(member(member(parsed, "meta"), "compliance"), "tensors"); tensors.is_object()) {
    description.compliance_json = formats::compact_text(parsed["meta"]["compliance"]);
    for (auto each = tensors.begin(); each != tensors.end(); ++each) {
      description.compliance[each.key()] =
          with_context(fmt::format("the compliance data of '{}'", each.key()), [&] { return compliance_of(*each); });
    }
  }
  return description;
}

std::string print_description(const CaseDescription& description, Parts needs) {
  Json json{{"tosa_file", description.tosa_file},  {"ifm_name", description.input_names},
            {"ifm_file", description.input_files}, {"ofm_name", description.output_names},
            {"ofm_file", Json::array()},           {"expected_failure", description.expected_failure}};
  for (size_t i = 0; i < description.output_names.size(); ++i) {
    json["ofm_file"].push_back(fmt::format("output_{}.npy", i));
  }
  if (!description.source_file.empty()) json["tag"].push_back(std::string(kSourceTag) + description.source_file);
  if (!description.compliance_json.empty()) json["meta"]["compliance"] = Json::parse(description.compliance_json);
  if (description.expected_failure) json["expected_failure_desc"] = description.failure;

  // Arm's runner has no way to ask for both profiles.
  if ((needs & part::kProfiles) == 0) needs |= part::kFloat;
  Json& requirements = json["test_requirements"] = {{"extensions_required", Json::array()}};
  for (const auto [each, name] : part_names()) {
    if ((needs & each & part::kProfiles) != 0) {
      requirements["profiles_supported"].push_back(fmt::format("tosa-pro-{}", name));
    }
    if ((needs & each & part::kExtensions & ~part::kDraft) != 0) {
      requirements["extensions_required"].push_back(
          fmt::format("tosa-ext-{}", each == part::kBlockScaled ? "mx-common" : name));
    }
  }
  return formats::json_text(json);
}

}  // namespace tosafuzz::tosa
