#include "targets/command/declaration.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "formats/error.h"
#include "formats/json.h"
#include "generators/features.h"
#include "tosa/verifier.h"

namespace tosafuzz::targets {
namespace {

using generators::Form;
using Names = std::vector<std::string>;

constexpr tosa::Parts kAllParts = tosa::part::kProfiles | tosa::part::kExtensions;

/// Returns the text in upper case, trimmed, and with runs of spaces collapsed.
std::string tidied(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (c != ' ' || (!result.empty() && result.back() != ' ')) {
      result += static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
    }
  }
  if (result.ends_with(' ')) result.pop_back();
  return result;
}

tosa::Parts parts_named(const std::string& key, const Names& names, tosa::Parts among) {
  tosa::Parts parts = 0;
  for (const std::string& given : names) {
    const std::string name = tidied(given);
    std::string known;
    tosa::Parts found = 0;
    for (const auto [part, each] : tosa::part_names()) {
      if ((part & among) == 0) continue;
      if (name == tidied(each) || (name.starts_with("TOSA-") && name.ends_with("-" + tidied(each)))) found = part;
      known += fmt::format("{}{}", known.empty() ? "" : ", ", each);
    }
    if (found == 0) fail(ErrorKind::kBadInput, "\"{}\": '{}' is none of {}", key, given, known);
    parts |= found;
  }
  return parts;
}

/// Keeps the forms that match an entry: an operator or a prefix of a type row, as in "CAST", "CAST i8", "CAST i8 i32".
void keep_operators(std::vector<Form>& forms, const Names& entries) {
  std::vector<Form> named;
  for (const std::string& entry : entries) {
    const std::string start = tidied(entry) + ' ';
    const std::optional<tosa::Op> op = tosa::op_named(start.substr(0, start.find(' ')));
    if (!op) fail(ErrorKind::kBadInput, "\"operators\": '{}' does not begin with a TOSA operator", entry);
    const size_t before = named.size();
    for (const tosa::TypeRow& row : tosa::info(*op).rows) {
      if ((tidied(name_of(generators::Feature::of({*op, &row}))) + ' ').starts_with(start)) {
        named.push_back({*op, &row});
      }
    }
    if (named.size() == before) {
      fail(ErrorKind::kBadInput, "\"operators\": '{}' is no type row; one of this operator's is '{}'", entry,
           name_of(generators::Feature::of({*op, tosa::info(*op).rows.data()})));
    }
  }
  std::erase_if(forms, [&](const Form& form) { return std::ranges::count(named, form) == 0; });
}

void keep_types(std::vector<Form>& forms, const Names& names) {
  std::vector<tosa::DType> types{tosa::DType::kNone, tosa::DType::kShape};
  for (const std::string& name : names) {
    const std::optional<tosa::DType> type = tosa::dtype_named(name);
    if (!type) fail(ErrorKind::kBadInput, "\"types\": '{}' is not a type such as bool, i8 or fp32", name);
    types.push_back(*type);
  }
  const auto is_missing = [&](tosa::DType type) { return std::ranges::count(types, type) == 0; };
  std::erase_if(forms, [&](const Form& form) {
    return is_missing(form.row->in) || is_missing(form.row->out) || is_missing(form.row->weight);
  });
}

std::string string_in(const nlohmann::json& value, const std::string& key) {
  if (!value.is_string()) fail(ErrorKind::kBadInput, "\"{}\" must be a string", key);
  return value;
}

}  // namespace

void Declaration::check(const tosa::Graph& graph) const {
  for (const tosa::Graph* each : all_graphs(graph)) {
    for (const tosa::Node& node : each->nodes) {
      const tosa::TypeRow* row = type_row_of(*each, node);
      const bool is_listed = row != nullptr && (row->needs & tosa::part::kUnlisted) == 0;
      // A type row that the specification lacks counts as declared if its operator is.
      const auto matches = [&](const Form& form) { return form.op == node.op && (!is_listed || form.row == row); };
      if (std::ranges::any_of(support.forms, matches)) continue;
      unsupported(
          fmt::format("{}, which the command does not declare",
                      is_listed ? name_of(generators::Feature::of({node.op, row})) : std::string(name_of(node.op))));
    }
  }
  for (const auto [part, name] : tosa::part_names()) {
    if ((part & tosa::part::kExtensions & support.lacks & tosa::parts_needed(graph)) != 0) {
      unsupported(fmt::format("the extension {}, which the command does not declare", name));
    }
  }
}

Declaration parse_declaration(std::string_view text) {
  const nlohmann::json json = formats::parse_json(text);
  if (!json.is_object()) fail(ErrorKind::kBadInput, "it must hold one JSON object");
  // Generate nothing outside the declared limits, since the program is not required to refuse such graphs.
  Declaration declared{{.scope = kAllParts, .percent_outside = 0}};
  generators::Support& support = declared.support;
  for (const auto& [key, value] : json.items()) {
    if (key == "profiles" || key == "extensions") {
      const tosa::Parts among = key == "profiles" ? tosa::part::kProfiles : tosa::part::kExtensions;
      support.lacks |= among & ~parts_named(key, formats::strings_in(value, key), among);
    } else if (key == "operators") {
      keep_operators(support.forms, formats::strings_in(value, key));
    } else if (key == "types") {
      keep_types(support.forms, formats::strings_in(value, key));
    } else if (key == "version") {
      declared.version = string_in(value, key);
    } else if (key == "source") {
      declared.source_scope.root = string_in(value, key);
    } else if (key == "foreign" || key == "inert") {
      (key == "inert" ? declared.source_scope.inert : declared.source_scope.foreign) = formats::strings_in(value, key);
    } else if (key == "ordinary") {
      declared.ordinary = string_in(value, key);
    } else if (key == "stays_up") {
      if (!value.is_boolean()) fail(ErrorKind::kBadInput, "\"stays_up\" must be true or false");
      declared.stays_up = value;
    } else {
      fail(ErrorKind::kBadInput,
           "unknown key '{}'; the keys are version, profiles, extensions, operators, types, stays_up, source, foreign, "
           "inert and ordinary",
           key);
    }
  }
  std::erase_if(support.forms,
                [&](const Form& form) { return !tosa::is_within(form.row->needs, kAllParts & ~support.lacks); });
  if (support.forms.empty()) fail(ErrorKind::kBadInput, "it leaves no operator with any type");
  return declared;
}

}  // namespace tosafuzz::targets
