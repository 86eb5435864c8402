#include "tosa/serializer/stored_operator.h"

#include <tosa_generated.h>

#include <utility>

#include "formats/flatbuffer.h"
#include "tosa/rules.h"

namespace tosafuzz::tosa {
namespace {

/// A table of which only the start has been verified.
class SlotReader {
 public:
  SlotReader(const void* table, ByteView file) : table_(static_cast<const flatbuffers::Table*>(table)), file_(file) {}

  bool has(size_t slot) const { return offset(slot) != 0; }

  bool has_any_from(size_t first) const {
    const size_t count = load<uint16_t>(table_->GetVTable()) / 2;
    for (size_t slot = first; slot + 2 < count; ++slot) {
      if (has(slot)) return true;
    }
    return false;
  }

  template <class T>
  T scalar(size_t slot) const {
    return has(slot) ? load<T>(bytes(place(slot), sizeof(T)).data()) : T{};
  }

  ByteView vector(size_t slot, size_t element_size) const {
    if (!has(slot)) return {};
    const size_t start = place(slot) + scalar<uint32_t>(slot);
    if (start % 4 != 0) damaged();
    return bytes(start + 4, load<uint32_t>(bytes(start, 4).data()) * element_size);
  }

  SlotReader table(size_t slot) const {
    const uint8_t* start = bytes(place(slot) + scalar<uint32_t>(slot), 4).data();
    flatbuffers::Verifier verifier = formats::verifier_of(file_);
    if (!verifier.VerifyTableStart(start)) damaged();
    return {start, file_};
  }

  /// `room` saves an allocation.
  FieldValue value(size_t slot, const StoredField& field, IntList room = {}) const {
    FieldValue result{field.name, std::move(room)};
    result.ints.clear();
    switch (field.wire) {
      case Wire::kInt: result.ints = {scalar<int32_t>(slot)}; break;
      case Wire::kFlag: result.ints = {scalar<uint8_t>(slot)}; break;
      case Wire::kFloat: result.floats = {scalar<float>(slot)}; break;
      case Wire::kInts: append<int32_t>(slot, result.ints); break;
      case Wire::kShorts: append<int16_t>(slot, result.ints); break;
      case Wire::kFloats: append<float>(slot, result.floats); break;
      case Wire::kBytes: result.bytes = vector(slot, 1); break;
    }
    return result;
  }

 private:
  size_t offset(size_t slot) const { return table_->GetOptionalFieldOffset(flatbuffers::FieldIndexToOffset(slot)); }
  size_t place(size_t slot) const { return reinterpret_cast<const uint8_t*>(table_) - file_.data() + offset(slot); }

  ByteView bytes(size_t start, size_t size) const {
    if (start > file_.size() || size > file_.size() - start) damaged();
    return file_.subspan(start, size);
  }

  template <class T, class List>
  void append(size_t slot, List& list) const {
    const ByteView data = vector(slot, sizeof(T));
    list.reserve(data.size() / sizeof(T));
    for (size_t at = 0; at < data.size(); at += sizeof(T)) list.push_back(load<T>(&data[at]));
  }

  const flatbuffers::Table* table_;
  ByteView file_;
};

/// False for one that needs the rest of the graph.
bool set_attribute(const Layout& layout, const AttributeField& field, FieldValue& stored, Attributes& attributes) {
  return std::visit(
      [&]<class T>(T Attributes::* member) {
        T& value = attributes.*member;
        if constexpr (std::is_same_v<T, IntList>) {
          if (stored.ints.size() > formats::kMaxRank) {
            fail(kWrongLayout, "{} has {} values, above the limit of {}", field.name, stored.ints.size(),
                 formats::kMaxRank);
          }
          value = std::move(stored.ints);
        } else if constexpr (std::is_same_v<T, std::string>) {
          value = as_text(stored.bytes);
        } else if constexpr (std::is_class_v<T>) {
          return false;
        } else if constexpr (std::is_same_v<T, DType>) {
          value = type_numbered(layout, stored.ints[0]).dtype;
        } else if constexpr (AttributeEnum<T>) {
          if (static_cast<size_t>(stored.ints[0]) >= enum_names(T{}).size()) {
            broken(Rule::kAttribute, "unknown {} {}", field.name, stored.ints[0]);
          }
          value = static_cast<T>(stored.ints[0]);
        } else {
          value = static_cast<T>(stored.ints[0]);
        }
        return true;
      },
      field.member);
}

void read_quant_info(const Layout& layout, const SlotReader& op, StoredOperator& stored) {
  constexpr size_t kTableSlot = 6;
  if (!op.has(kTableSlot)) return;
  if (!layout.has(quirk::kQuantInfo)) fail(kWrongLayout, "a {} has a field that the layout lacks", stored.form.name);
  const SlotReader table = op.table(kTableSlot);
  stored.fields.push_back(table.value(0, {"first_zp", Wire::kInt}));
  stored.fields.push_back(table.value(1, {"second_zp", Wire::kInt}));
}

}  // namespace

void damaged() { fail(kWrongLayout, "the .tosa file is cut short or damaged"); }

const FieldValue* StoredOperator::find(std::string_view name) const {
  const auto found = std::ranges::find(fields, name, &FieldValue::name);
  return found != fields.end() ? &*found : nullptr;
}

const FieldValue& StoredOperator::operator[](std::string_view name) const {
  static const FieldValue none;
  const FieldValue* found = find(name);
  return found != nullptr ? *found : none;
}

const StoredForm& form_of(const Layout& layout, const wire::Operator& op) {
  if (op.op() == 0 || op.op() >= layout.operators.size()) fail(kWrongLayout, "unknown operator number {}", op.op());
  const StoredForm& form = layout.operators[op.op()];
  if (!form.op && !layout.is_old()) unsupported(fmt::format("the operator {} of the TOSA 1.1 draft", form.name));
  return form;
}

StoredOperator read_operator(const Layout& layout, const wire::Operator& op, ByteView file) {
  const StoredForm& form = form_of(layout, op);
  StoredOperator stored{form, {.op = form.op.value_or(Op{})}};
  if (layout.is_old()) read_quant_info(layout, {&op, file}, stored);

  const uint8_t tag = op.attribute() != nullptr ? op.attribute_tag() : 0;
  // Arm's writer marks the IDENTITY that reads or writes a variable with the tag of that operator.
  if (form.op == Op::kIdentity && tag < layout.operators.size() && layout.operators[tag].name.starts_with("VARIABLE")) {
    return stored;
  }
  if (tag != 0 && tag != form.tag && tag != form.other_tag) {
    fail(kWrongLayout, "a {} has another operator's attributes", form.name);
  }
  if (tag == 0) {
    const auto is_needed = [&](const StoredField& field) {
      const bool came_late = field.name == "nan_mode" || field.name == "local_bound";
      return field.attribute != nullptr && !(layout.is_old() && came_late) && form.op != Op::kCast;
    };
    if (std::ranges::none_of(form.fields, is_needed)) return stored;
    if (layout.is_old()) fail(kWrongLayout, "a {} has no attributes", form.name);
    broken(Rule::kAttribute, "a {} has no attributes", form.name);
  }

  const SlotReader table(op.attribute(), file);
  if (layout.is_old() && table.has_any_from(form.fields.size())) {
    fail(kWrongLayout, "a {} has an attribute that the layout lacks", form.name);
  }
  IntList room;
  for (size_t slot = 0; slot < form.fields.size(); ++slot) {
    const StoredField& field = form.fields[slot];
    FieldValue value = table.value(slot, field, std::exchange(room, {}));
    if (field.attribute != nullptr && set_attribute(layout, *field.attribute, value, stored.node.attributes)) {
      room = std::move(value.ints);
    } else {
      stored.fields.push_back(std::move(value));
    }
  }
  return stored;
}

}  // namespace tosafuzz::tosa
