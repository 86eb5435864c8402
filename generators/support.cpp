#include "generators/support.h"

#include <algorithm>

#include "formats/error.h"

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
