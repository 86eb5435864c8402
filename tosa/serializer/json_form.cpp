#include "tosa/serializer/json_form.h"

#include <tosa_generated.h>

#include <nlohmann/json.hpp>

#include "formats/error.h"
#include "formats/json.h"
#include "tosa/serializer/layouts.h"

namespace tosafuzz::tosa {
namespace {

using Json = nlohmann::json;

/// Writes each part of the JSON form as the same part of a FlatBuffer.
class Transcriber {
 public:
  Bytes file(const Json& root) {
    const Json& stamp = root.at("version");
    const int major = whole<int32_t>(stamp.value("_major", Json(-1)));
    if (major < 1) unsupported("the JSON form of a graph from before TOSA 1.0");
    const auto regions = tables(root, "regions", [&](const Json& each) {
      const auto name = text(each, "name");
      return wire::CreateRegion(out_, name, tables(each, "blocks", [&](const Json& one) { return block(one); }));
    });
    const auto version = wire::CreateVersion(out_, major, whole<int32_t>(stamp.value("_minor", Json(-1))), 0, false);
    wire::FinishFileBuffer(out_, wire::CreateFile(out_, version, regions));
    return {out_.GetBufferPointer(), out_.GetBufferPointer() + out_.GetSize()};
  }

 private:
  static const Json::array_t& list(const Json& owner, std::string_view key) {
    static const Json::array_t none;
    const auto found = owner.find(key);
    return found != owner.end() ? found->get_ref<const Json::array_t&>() : none;
  }

  template <class T>
  static T whole(const Json& number) {
    if (!number.is_number_integer() || number < std::numeric_limits<T>::min() ||
        number > std::numeric_limits<T>::max()) {
      fail(ErrorKind::kBadInput, "a value is not a whole number that fits its field");
    }
    return number.get<T>();
  }

  template <class T>
  flatbuffers::Offset<flatbuffers::Vector<T>> numbers(const Json& owner, std::string_view key) {
    std::vector<T> values;
    for (const Json& number : list(owner, key)) values.push_back(whole<T>(number));
    return out_.CreateVector(values);
  }

  template <class Make>
  auto tables(const Json& owner, std::string_view key, const Make& make)
      -> flatbuffers::Offset<flatbuffers::Vector<std::invoke_result_t<Make, const Json&>>> {
    std::vector<std::invoke_result_t<Make, const Json&>> made;
    for (const Json& each : list(owner, key)) made.push_back(make(each));
    return out_.CreateVector(made);
  }

  flatbuffers::Offset<flatbuffers::String> text(const Json& owner, std::string_view key) {
    return out_.CreateString(owner.value(key, ""));
  }

  auto names(const Json& owner, std::string_view key) {
    return tables(owner, key, [&](const Json& name) { return out_.CreateString(name.get<std::string>()); });
  }

  static uint32_t type_number(std::string name) {
    if (name == "UNKNOWN") return 0;
    const std::string given = name;
    if (name.starts_with("INT")) name.erase(1, 2);
    for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    const std::optional<DType> dtype = dtype_named(name);
    if (!dtype) unsupported(fmt::format("the type {:.40} of the TOSA 1.1 draft", given));
    return static_cast<uint32_t>(*dtype);
  }

  static int32_t field_number(const StoredField& field, const Json& value) {
    if (value.is_boolean()) return value == true ? 1 : 0;
    if (!value.is_string()) return whole<int32_t>(value);
    if (field.name == "acc_type") return static_cast<int32_t>(type_number(value));
    if (field.name == "block_size") return value == "BLOCK_SIZE_32" ? kBlockSize : 0;
    for (const auto choices : {enum_names(NanMode()), enum_names(ResizeMode()), enum_names(Rounding())}) {
      const auto found = std::ranges::find(choices, value.get<std::string>());
      if (found != choices.end()) return static_cast<int32_t>(found - choices.begin());
    }
    fail(ErrorKind::kBadInput, "unknown {} {:.40}", field.name, value.get<std::string>());
  }

  flatbuffers::Offset<wire::Slots> attributes(const StoredForm& form, const Json& given) {
    std::vector<flatbuffers::Offset<void>> vectors(form.fields.size());
    for (size_t slot = 0; slot < vectors.size(); ++slot) {
      const StoredField& field = form.fields[slot];
      if (field.wire == Wire::kInts) vectors[slot] = numbers<int32_t>(given, field.name).Union();
      if (field.wire != Wire::kBytes || !given.contains(field.name)) continue;
      vectors[slot] = given.at(field.name).is_string() ? text(given, field.name).Union()
                                                       : numbers<uint8_t>(given, field.name).Union();
    }
    std::vector<int32_t> scalars;
    for (const StoredField& field : form.fields) {
      const bool is_scalar = field.wire == Wire::kInt || field.wire == Wire::kFlag;
      scalars.push_back(is_scalar && given.contains(field.name) ? field_number(field, given.at(field.name)) : 0);
    }
    const flatbuffers::uoffset_t start = out_.StartTable();
    for (size_t slot = 0; slot < vectors.size(); ++slot) {
      // The low byte comes first, so this serves for a flag too.
      out_.AddElement<int32_t>(flatbuffers::FieldIndexToOffset(slot), scalars[slot], 0);
      out_.AddOffset(flatbuffers::FieldIndexToOffset(slot), vectors[slot]);
    }
    return out_.EndTable(start);
  }

  flatbuffers::Offset<wire::Operator> op(const Json& given) {
    const std::vector<StoredForm>& forms = current_layout().operators;
    const std::string name = given.at("op");
    const auto form = std::ranges::find(forms, name, &StoredForm::name);
    if (form == forms.end()) fail(ErrorKind::kBadInput, "unknown operator {:.40}", name);
    const auto inputs = names(given, "inputs");
    const auto outputs = names(given, "outputs");
    const auto table = given.contains("attribute") ? attributes(*form, given.at("attribute")) : 0;
    return wire::CreateOperator(out_, form - forms.begin(), form->tag, table, inputs, outputs);
  }

  flatbuffers::Offset<wire::Tensor> tensor(const Json& given) {
    const auto name = text(given, "name");
    const auto shape = numbers<int32_t>(given, "shape");
    const auto data = numbers<uint8_t>(given, "data");
    return wire::CreateTensor(out_, name, shape, type_number(given.at("type")), data, given.value("variable", false),
                              given.value("is_unranked", false), text(given, "variable_name"), 0, 0,
                              type_number(given.value("scale_type", "UNKNOWN")));
  }

  flatbuffers::Offset<wire::Block> block(const Json& given) {
    const auto name = text(given, "name");
    const auto operators = tables(given, "operators", [&](const Json& each) { return op(each); });
    const auto tensors = tables(given, "tensors", [&](const Json& each) { return tensor(each); });
    const auto inputs = names(given, "inputs");
    const auto outputs = names(given, "outputs");
    const auto shapes = tables(given, "shapes", [&](const Json& each) {
      const auto own = text(each, "name");
      return wire::CreateShapeValue(out_, own, whole<uint32_t>(each.value("rank", Json(0))),
                                    numbers<uint8_t>(each, "data"));
    });
    return wire::CreateBlock(out_, name, operators, tensors, inputs, outputs, shapes);
  }

  flatbuffers::FlatBufferBuilder out_;
};

}  // namespace

bool is_json(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  return first != std::string_view::npos && text[first] == '{' && !text.contains('\0');
}

Bytes file_of_json(std::string_view text) {
  const Json root = formats::parse_json(text);
  try {
    return Transcriber().file(root);
  } catch (const Json::exception& error) {
    fail(ErrorKind::kBadInput, "not the JSON form of a .tosa file: {}", formats::without_code(error));
  }
}

}  // namespace tosafuzz::tosa
