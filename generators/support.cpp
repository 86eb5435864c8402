#include "generators/support.h"

#include <algorithm>

#include "formats/error.h"
#include "tosa/verifier.h"

namespace tosafuzz::generators {

std::vector<Form> all_forms() {
  std::vector<Form> forms;
  for (const tosa::OpInfo& op : tosa::all_operators()) {
    if (op.family == tosa::Family::kConstant) continue;
    for (const tosa::TypeRow& row : op.rows) forms.push_back({op.op, &row});
  }
  return forms;
}

bool Support::has(tosa::Op op, tosa::DType in) const {
  return std::ranges::any_of(forms, [&](const Form& form) { return form.op == op && form.row->in == in; });
}

bool Support::allows(const tosa::Graph& graph, const tosa::Node& node) const {
  const auto is_int48 = [&](tosa::ValueId id) { return graph.type(id).dtype == tosa::DType::kInt48; };
  if (!stored_int48 && node.op != tosa::Op::kRescale && is_int48(node.inputs.front())) return false;
  return std::ranges::find(forms, Form{node.op, type_row_of(graph, node)}) != forms.end() &&
         (takes == nullptr || takes(graph, node)) && (can_afford == nullptr || can_afford(graph, node));
}

std::optional<Form> Support::find(tosa::Op op, tosa::DType in, tosa::DType out) const {
  const auto found = std::ranges::find_if(
      forms, [&](const Form& form) { return form.op == op && form.row->in == in && form.row->out == out; });
  return found != forms.end() ? std::optional(*found) : std::nullopt;
}

Support only_operators(std::span<const tosa::Op> ops) {
  Support support;
  for (const tosa::Op op : ops) {
    if (info(op).rows.empty()) unsupported(fmt::format("generating {}", name_of(op)));
  }
  std::erase_if(support.forms, [&](const Form& form) { return std::ranges::count(ops, form.op) == 0; });
  if (support.forms.empty()) fail(ErrorKind::kBadInput, "name at least one operator besides the constants");
  return support;
}

}  // namespace tosafuzz::generators
