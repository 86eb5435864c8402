#include "generators/support.h"

#include <algorithm>

#include "formats/error.h"
#include "tosa/verifier.h"

namespace tosafuzz::generators {

const tosa::OperandInfo& main_operand(tosa::Op op) {
  static constexpr tosa::OperandInfo kAny{"input"};
  const std::vector<tosa::OperandInfo>& operands = info(op).operands;
  if (operands.empty() || takes_any_type({op, info(op).rows.data()})) return kAny;
  return operands[op == tosa::Op::kSelect ? 1 : 0];
}

std::vector<Form> all_forms(tosa::Parts scope) {
  std::vector<Form> forms;
  for (const tosa::OpInfo& op : tosa::all_operators()) {
    if (op.family == tosa::Family::kDeclaration || op.family == tosa::Family::kCustom) continue;
    for (const tosa::TypeRow& row : op.rows) {
      if (tosa::is_within(row.needs, scope)) forms.push_back({op.op, &row});
    }
  }
  return forms;
}

Support in_scope(Support support, tosa::Parts scope) {
  scope &= ~support.lacks;
  if (scope == support.scope) return support;
  if ((scope & support.scope & tosa::part::kProfiles) == 0) {
    return {.scope = scope, .can_afford = support.can_afford, .percent_probes = support.percent_probes};
  }
  std::vector<Form> forms = all_forms(scope);
  std::erase_if(forms, [&](const Form& form) {
    return tosa::is_within(form.row->needs, support.scope) && std::ranges::count(support.forms, form) == 0;
  });
  support.forms = std::move(forms);
  support.scope = scope;
  return support;
}

bool Support::has(tosa::Op op, tosa::DType in) const {
  return std::ranges::any_of(forms, [&](const Form& form) { return form.op == op && form.row->in == in; });
}

bool Support::allows(const tosa::Graph& graph, const tosa::Node& node) const {
  const auto is_int48 = [&](tosa::ValueId id) { return graph.type(id).dtype == tosa::DType::kInt48; };
  if (!stored_int48 && node.op != tosa::Op::kRescale && is_int48(node.inputs.front())) return false;
  const tosa::TypeRow* row = type_row_of(graph, node);
  if (std::ranges::find(forms, Form{node.op, row}) == forms.end()) return false;
  if (!is_simple(graph, node)) return true;
  return (takes == nullptr || takes(graph, node)) && (can_afford == nullptr || can_afford(graph, node));
}

std::optional<Form> Support::find(tosa::Op op, tosa::DType in, tosa::DType out) const {
  const auto found = std::ranges::find_if(
      forms, [&](const Form& form) { return form.op == op && form.row->in == in && form.row->out == out; });
  return found != forms.end() ? std::optional(*found) : std::nullopt;
}

Support only_operators(std::span<const tosa::Op> ops, tosa::Parts scope) {
  using tosa::Op;
  const auto is_named = [&](Op op) {
    return std::ranges::count(ops, op) > 0 ||
           (info(op).family == tosa::Family::kVariable && std::ranges::count(ops, Op::kVariable) > 0);
  };
  if (is_named(Op::kCustom)) unsupported("generating CUSTOM");
  Support support{scope, {}};
  for (const tosa::OpInfo& op : tosa::all_operators()) {
    if (!is_named(op.op)) continue;
    const auto own = [&](tosa::Parts parts) {
      std::vector<Form> forms = all_forms(parts);
      std::erase_if(forms, [&](const Form& form) { return form.op != op.op; });
      return forms;
    };
    tosa::Parts parts = scope;
    if (own(parts).empty()) parts |= op.rows.front().needs & tosa::part::kExtensions;
    if (own(parts).empty()) parts |= op.rows.front().needs;
    std::ranges::copy(own(parts), std::back_inserter(support.forms));
    if (!own(parts).empty()) support.scope |= parts;
  }
  if (support.forms.empty()) fail(ErrorKind::kBadInput, "name at least one operator besides the constants");
  return support;
}

}  // namespace tosafuzz::generators
