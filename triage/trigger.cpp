#include "triage/trigger.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

namespace tosafuzz::triage {
namespace {

/// The search for a trigger gives up after this many steps, since unconnected parts can be placed in very many ways.
constexpr int kMostSteps = 20000;

bool fits_alone(const Trigger::Part& part, const Dataflow& flow, size_t index) {
  for (size_t i = 0, left = part.properties.count(); left > 0; ++i) {
    if (!part.properties[i]) continue;
    if (!flow.has(index, i)) return false;
    --left;
  }
  return part.takes(flow.type_of(index));
}

class Matcher {
 public:
  Matcher(const Trigger& trigger, const Dataflow& flow, size_t most) : trigger_(trigger), flow_(flow), most_(most) {}

  std::vector<std::vector<bool>> run() && {
    extend();
    return std::move(found_);
  }

 private:
  std::vector<bool> marks() const {
    std::vector<bool> marks(flow_.operators.size());
    for (size_t k = 0; k < chosen_.size(); ++k) {
      marks[chosen_[k]] = true;
      for (const size_t i : trigger_.parts[k].reads) {
        for (const size_t index : flow_.path(chosen_[i], chosen_[k]).value_or(std::vector<size_t>())) {
          marks[index] = true;
        }
      }
    }
    return marks;
  }

  bool fits(const Trigger::Part& part, size_t index) const {
    return std::ranges::all_of(part.reads, [&](size_t i) { return flow_.path(chosen_[i], index).has_value(); }) &&
           std::ranges::all_of(part.shares, [&](size_t i) { return flow_.share_operand(index, chosen_[i]); }) &&
           fits_alone(part, flow_, index);
  }

  void extend() {
    if (chosen_.size() == trigger_.parts.size()) {
      if (std::vector<bool> place = marks(); std::ranges::count(found_, place) == 0) found_.push_back(std::move(place));
      return;
    }
    const Trigger::Part& part = trigger_.parts[chosen_.size()];
    size_t first = 0;
    for (const size_t read : part.reads) first = std::max(first, chosen_[read] + 1);
    for (size_t i = first; i < flow_.operators.size() && found_.size() < most_; ++i) {
      if (flow_.operators[i] != part.code || std::ranges::count(chosen_, i) > 0) continue;
      if (++steps_ > kMostSteps) return;
      if (!fits(part, i)) continue;
      chosen_.push_back(i);
      extend();
      chosen_.pop_back();
    }
  }

  const Trigger& trigger_;
  const Dataflow& flow_;
  size_t most_;
  std::vector<size_t> chosen_;  // The operator that each part so far is placed on.
  std::vector<std::vector<bool>> found_;
  int steps_ = 0;
};

/// Sorts operators by their distance from the inputs and then by code, so that the order of branches does not matter.
std::vector<size_t> canonical_order(const Dataflow& flow) {
  std::vector<int> depth(flow.operators.size());
  for (size_t i = 0; i < depth.size(); ++i) {
    for (size_t earlier = 0; earlier < i; ++earlier) {
      if (flow.reads(i, earlier)) depth[i] = std::max(depth[i], depth[earlier] + 1);
    }
  }
  std::vector<size_t> order(depth.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) { return std::tuple(depth[i], flow.operators[i], i); });
  return order;
}

/// Reads a count with a range check, which the JSON library omits. The limit of 2^62 leaves room to add to it.
int64_t count_from(const nlohmann::json& json, std::string_view field) {
  if (!json.is_number_integer() || json < 0 || json > int64_t{1} << 62) {
    fail(ErrorKind::kBadInput, R"(a trigger's "{}" must be a whole number from 0 to 2^62, not {:.40})", field,
         json.dump());
  }
  return json;
}

std::vector<size_t> indices_in(const nlohmann::json& part, std::string_view field) {
  std::vector<size_t> indices;
  for (const nlohmann::json& index : part.value(field, nlohmann::json::array_t())) {
    indices.push_back(count_from(index, field));
  }
  return indices;
}

tosa::DType type_named(const std::string& name) {
  const std::optional<tosa::DType> type = tosa::dtype_named(name);
  if (!type) fail(ErrorKind::kBadInput, "'{:.40}' is no type", name);
  return *type;
}

template <class Test>
bool have_alike_parts(const Trigger& a, const Trigger& b, const Test& test) {
  return a.dialect == b.dialect &&
         std::ranges::equal(a.parts, b.parts, [&](const Trigger::Part& x, const Trigger::Part& y) {
           return x.code == y.code && x.reads == y.reads && x.shares == y.shares && test(x, y);
         });
}

}  // namespace

OperatorCode operator_named(const Dialect& dialect, const std::string& name) {
  for (size_t code = 0; code < OperatorSet().size() && !name.empty(); ++code) {
    if (dialect.operator_name(code) == name) return code;
  }
  fail(ErrorKind::kBadInput, "'{}' is no operator of the format {}", name, dialect.format.name);
}

const Trigger::Part* Trigger::needing(std::string_view property) const {
  const size_t index = dialect->property_index(property);
  const auto found = std::ranges::find_if(parts, [&](const Part& part) { return part.properties[index]; });
  return found != parts.end() ? &*found : nullptr;
}

bool Trigger::Part::takes(tosa::DType other) const {
  return type == tosa::DType::kNone || other == tosa::DType::kNone ||
         (info(type).is_float == info(other).is_float && (passes_as & bit_of(other)) == 0);
}

bool Trigger::has_shape_of(const Trigger& other) const {
  return have_alike_parts(
      *this, other, [](const Part& a, const Part& b) { return a.properties == b.properties && a.type == b.type; });
}

bool Trigger::has_needs_of(const Trigger& other, bool with_any_widths) const {
  return have_alike_parts(*this, other, [&](const Part& a, const Part& b) {
    for (size_t i = 0; i < dialect->properties.size(); ++i) {
      const bool is_doubtful =
          (a.properties[i] ? is_fragile : other.is_fragile) || (with_any_widths && dialect->properties[i].is_type);
      if (dialect->properties[i].is_removable && a.properties[i] != b.properties[i] && !is_doubtful) return false;
    }
    return with_any_widths ? Part{.type = a.type}.takes(b.type) : a.takes(b.type);
  });
}

Properties Trigger::needs() const {
  Properties all;
  for (const Part& part : parts) all |= part.properties;
  return all;
}

Trigger trigger_of(const Dataflow& flow, const std::vector<Needs>& needs) {
  Trigger trigger{.dialect = &flow.dialect};
  const std::vector<size_t> order = canonical_order(flow);
  for (const size_t index : order) {
    Trigger::Part part{flow.operators[index], needs[index].properties, {}, {},
                       flow.type_of(index),   needs[index].passes_as};
    for (size_t i = 0; i < trigger.parts.size(); ++i) {
      if (flow.reads(index, order[i])) part.reads.push_back(i);
      if (flow.share_operand(index, order[i])) part.shares.push_back(i);
    }
    trigger.parts.push_back(std::move(part));
  }
  return trigger;
}

std::vector<std::vector<bool>> find_trigger(const Trigger& trigger, const Dataflow& flow, size_t most) {
  // This test rules out most cases far sooner than the search would.
  const auto is_present = [&](const Trigger::Part& part) { return flow.present[part.code]; };
  if (trigger.dialect != &flow.dialect || !std::ranges::all_of(trigger.parts, is_present)) return {};
  return Matcher(trigger, flow, most).run();
}

bool is_completed_by(const Trigger& trigger, const Dataflow& flow, size_t index) {
  const auto is_present = [&](const Trigger::Part& part) { return flow.present[part.code]; };
  const auto takes_it = [&](const Trigger::Part& part) {
    return part.code == flow.operators[index] && fits_alone(part, flow, index);
  };
  return trigger.dialect == &flow.dialect && std::ranges::all_of(trigger.parts, is_present) &&
         std::ranges::any_of(trigger.parts, takes_it) && !find_trigger(trigger, flow, 1).empty();
}

void to_json(nlohmann::json& json, const Trigger& trigger) {
  const Dialect& dialect = *trigger.dialect;
  json = {{"met", trigger.met}, {"guilty", trigger.guilty}, {"parts", nlohmann::json::array()}};
  if (trigger.is_fragile) json["fragile"] = true;
  if (&dialect != &graph_dialect()) json["source"] = dialect.format.name;
  for (const Trigger::Part& part : trigger.parts) {
    nlohmann::json entry{{"operator", dialect.operator_name(part.code)}};
    for (size_t i = 0; i < dialect.properties.size(); ++i) {
      if (part.properties[i]) entry["traits"].push_back(dialect.properties[i].name);
    }
    if (part.type != tosa::DType::kNone) entry["type"] = name_of(part.type);
    for (uint32_t number = 0; number < 32; ++number) {
      const std::optional<tosa::DType> type = tosa::dtype_numbered(number);
      if (type && (part.passes_as & bit_of(*type)) != 0) entry["passes_as"].push_back(name_of(*type));
    }
    if (!part.reads.empty()) entry["reads"] = part.reads;
    if (!part.shares.empty()) entry["shares"] = part.shares;
    json["parts"].push_back(std::move(entry));
  }
}

void from_json(const nlohmann::json& json, Trigger& trigger) {
  const Dialect& dialect = dialect_for(frontends::source_format_named(json.value("source", "tosa")));
  trigger = {{},
             count_from(json.value("met", nlohmann::json(0)), "met"),
             count_from(json.value("guilty", nlohmann::json(0)), "guilty"),
             &dialect,
             json.value("fragile", false)};
  for (const nlohmann::json& entry : json.at("parts")) {
    Trigger::Part part{
        operator_named(dialect, entry.at("operator")), {}, indices_in(entry, "reads"), indices_in(entry, "shares")};
    for (const std::string& name : entry.value("traits", std::vector<std::string>())) {
      const size_t index = dialect.property_index(name);
      if (index == dialect.properties.size()) fail(ErrorKind::kBadInput, "'{}' is no property of an operator", name);
      part.properties.set(index);
    }
    if (entry.contains("type")) part.type = type_named(entry["type"]);
    for (const std::string& name : entry.value("passes_as", std::vector<std::string>())) {
      part.passes_as |= bit_of(type_named(name));
    }
    const auto is_earlier = [&](size_t index) { return index < trigger.parts.size(); };
    if (!std::ranges::all_of(part.reads, is_earlier) || !std::ranges::all_of(part.shares, is_earlier)) {
      fail(ErrorKind::kBadInput, "part {} of a trigger refers to one that does not come before it",
           trigger.parts.size());
    }
    trigger.parts.push_back(std::move(part));
  }
  if (trigger.parts.empty()) fail(ErrorKind::kBadInput, "a trigger has no parts");
}

}  // namespace tosafuzz::triage
