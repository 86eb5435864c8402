#include "tosa/serializer/layouts.h"

#include <algorithm>
#include <array>
#include <ranges>

namespace tosafuzz::tosa {
namespace {

using Names = std::vector<std::string_view>;

Names words(std::string_view text) {
  Names list;
  for (const auto word : std::views::split(text, ' ')) {
    if (!word.empty()) list.emplace_back(word.begin(), word.end());
  }
  return list;
}

/// The operators of 1.0 from `first` to `last`.
void append(Names& names, Op first, Op last) {
  for (auto op = static_cast<int>(first); op <= static_cast<int>(last); ++op) {
    names.push_back(name_of(static_cast<Op>(op)));
  }
}

void append(Names& names, std::string_view text) { std::ranges::copy(words(text), std::back_inserter(names)); }

/// The numbering of 0.22, which later versions before 1.0 only added to.
Names old_operators() {
  Names names = words(
      "UNKNOWN ARGMAX AVG_POOL2D CONV2D CONV3D DEPTHWISE_CONV2D FULLY_CONNECTED MATMUL MAX_POOL2D TRANSPOSE_CONV2D "
      "CLAMP RELUN SIGMOID TANH");
  append(names, Op::kAdd, Op::kClz);
  append(names, Op::kExp, Op::kRsqrt);
  append(names, "SELECT EQUAL GREATER GREATER_EQUAL REDUCE_ANY REDUCE_ALL");
  append(names, Op::kReduceMax, Op::kWhileLoop);
  return names;
}

Names first_operators() {
  Names names = old_operators();
  std::erase(names, "INTDIV");
  names.insert(std::ranges::find(names, "IDENTITY"), "PLACEHOLDER");
  names.insert(std::ranges::find(names, "CUSTOM"), "IDENTITYN");
  return names;
}

Names current_operators() {
  Names names{"UNKNOWN"};
  append(names, Op::kArgmax, Op::kConstShape);
  append(names, "MATMUL_T_BLOCK_SCALED CAST_FROM_BLOCK_SCALED CAST_TO_BLOCK_SCALED");
  append(names, Op::kDim, Op::kAssertEqualShape);
  append(names,
         "CONV2D_BLOCK_SCALED MAX_POOL2D_ADAPTIVE AVG_POOL2D_ADAPTIVE RESHAPE_BLOCK_SCALED ROW_GATHER_BLOCK_SCALED "
         "ROW_GATHER MATMUL_T ARGMIN");
  return names;
}

/// "name" is an int32. Otherwise a letter follows a colon: "name:l".
StoredField field_of(std::string_view word) {
  constexpr std::string_view kLetters = "ibflsrx";  // In the order of Wire.
  const size_t colon = word.find(':');
  if (colon == std::string_view::npos) return {word, Wire::kInt};
  return {word.substr(0, colon), static_cast<Wire>(kLetters.find(word.back()))};
}

Wire wire_of(const AttributeField& field) {
  return std::visit(
      []<class T>(T Attributes::*) {
        return std::is_same_v<T, IntList> ? Wire::kInts
               : std::is_class_v<T>       ? Wire::kBytes
               : std::is_same_v<T, bool>  ? Wire::kFlag
                                          : Wire::kInt;
      },
      field.member);
}

/// Makes each layout as a change to the one before.
class History {
 public:
  /// Gives the operators this attribute table.
  History& table(uint8_t tag, std::string_view operators, std::string_view fields, uint8_t other_tag = 0) {
    for (const std::string_view name : words(operators)) {
      tables_[name] = {.tag = tag, .other_tag = other_tag};
      std::ranges::transform(words(fields), std::back_inserter(tables_[name].fields), field_of);
    }
    return *this;
  }

  /// Changes the fields, and keeps the tag.
  History& fields(std::string_view operators, std::string_view fields) {
    for (const std::string_view name : words(operators)) table(tables_[name].tag, name, fields);
    return *this;
  }

  /// Takes out the tables with these tags. The later ones move up.
  History& close_tags(uint8_t first, uint8_t count) {
    for (auto& [name, form] : tables_) {
      if (form.tag >= first) form = form.tag < first + count ? StoredForm() : moved_up(form, count);
    }
    return *this;
  }

  /// Each operator has a table of its own, with its number as the tag and the attributes of 1.0 as the fields.
  History& own_tables(Names names) {
    names_ = std::move(names);
    tables_.clear();
    for (size_t number = 1; number < names_.size(); ++number) {
      StoredForm& form = tables_[names_[number]] = {.tag = static_cast<uint8_t>(number)};
      const std::optional<Op> op = op_named(names_[number]);
      if (!op || info(*op).family == Family::kVariable) continue;
      for (const AttributeField& field : info(*op).attributes) form.fields.push_back({field.name, wire_of(field)});
    }
    return *this;
  }

  History& operators(Names names) {
    names_ = std::move(names);
    return *this;
  }
  History& more_operators(std::string_view names) {
    append(names_, names);
    return *this;
  }
  History& with(unsigned quirks) {
    quirks_ |= quirks;
    return *this;
  }
  History& without(unsigned quirks) {
    quirks_ &= ~quirks;
    return *this;
  }

  void is(std::string_view name, std::optional<Stamp> stamp = {}) {
    Layout& layout = layouts.emplace_back(Layout{name, quirks_, {}, stamp});
    for (const std::string_view op_name : names_) {
      StoredForm& form = layout.operators.emplace_back(tables_[op_name]);
      form.name = op_name;
      form.op = op_named(op_name);
      if (!form.op) continue;
      for (StoredField& field : form.fields) {
        const std::vector<AttributeField>& own = info(*form.op).attributes;
        const auto found = std::ranges::find(own, field.name, &AttributeField::name);
        if (found != own.end()) field.attribute = &*found;
      }
    }
  }

  std::vector<Layout> layouts;

 private:
  static StoredForm moved_up(StoredForm form, uint8_t count) {
    form.tag -= count;
    return form;
  }

  Names names_;
  std::map<std::string_view, StoredForm> tables_;
  unsigned quirks_ = 0;
};

constexpr std::string_view kPools = "AVG_POOL2D MAX_POOL2D";
constexpr std::string_view kConvolutions = "CONV2D CONV3D DEPTHWISE_CONV2D";
constexpr std::string_view kAlongAxis =
    "ARGMAX REDUCE_ANY REDUCE_ALL REDUCE_MAX REDUCE_MIN REDUCE_PRODUCT REDUCE_SUM CONCAT REVERSE DIM";
constexpr std::string_view kRescaleFlags =
    "first_zp second_zp scale32:b double_round:b per_channel:b input_unsigned:b output_unsigned:b";

void add_unstamped_layouts(History& h) {
  using namespace quirk;  // NOLINT(google-build-using-namespace)
  h.operators(first_operators())
      .with(kNoRegions | kOldTypes | kShortTensors | kPlaceholders | kNpyConstants | kQuantInfo | kLooseWindows |
            kCroppingOutPad)
      .table(1, kPools, "pad:l kernel:l stride:l")
      .table(2, kConvolutions, "pad:l stride:l dilation:l")
      .table(3, "TRANSPOSE_CONV2D", "out_pad:l stride:l dilation:l output_shape:l")
      .table(4, "RELUN", "max_val.int max_val.float:f")
      .table(5, kAlongAxis, "axis")
      .table(6, "RESHAPE", "shape:l")
      .table(7, "SLICE", "start:l size:l")
      .table(8, "TILE", "multiples:l")
      .table(9, "RESIZE", "output_size:l step:l start:l fraction_bits step.float:r start.float:r mode")
      .table(10, "CLAMP", "min_val.int max_val.int min_val.float:f max_val.float:f")
      .table(11, "RESCALE", "first_zp second_zp multiplier:l shift:l scale32:b double_round:b per_channel:b")
      .table(12, "MUL", "shift")
      .table(13, "ARITHMETIC_RIGHT_SHIFT", "round:b")
      .table(14, "COND_IF", "then_graph:x else_graph:x")
      .table(15, "WHILE_LOOP", "cond_graph:x body_graph:x")
      .is("0.21");
  h.operators(old_operators()).without(kPlaceholders).with(kBigEndianFloats).is("0.22");
  h.without(kNpyConstants)
      .table(0, "RELUN", "")
      .table(4, "PAD", "padding:l pad_const.int pad_const.float:f")
      .table(16, "TRANSPOSE", "perms:l")
      .table(17, "TABLE", "table:l")
      .is("0.23");
  h.fields("TABLE", "table:s").is("0.24");
  h.without(kLooseWindows).is("0.25");
  h.fields("TRANSPOSE_CONV2D", "out_pad:l stride:l output_shape:l").is("0.25-late");
  h.without(kQuantInfo)
      .fields(kPools, "pad:l kernel:l stride:l first_zp second_zp")
      .fields(kConvolutions, "pad:l stride:l dilation:l first_zp second_zp")
      .fields("TRANSPOSE_CONV2D", "out_pad:l stride:l output_shape:l first_zp second_zp")
      .table(18, "MATMUL", "first_zp second_zp")
      .table(19, "FULLY_CONNECTED", "first_zp second_zp")
      .table(20, "NEGATE", "first_zp second_zp")
      .is("0.30");
  h.fields("RESIZE", "scale:s offset:s border:s mode").is("0.31");
  h.without(kCroppingOutPad)
      .fields(kPools, "pad:l kernel:l stride:l first_zp second_zp acc_type")
      .fields(kConvolutions, "pad:l stride:l dilation:l first_zp second_zp acc_type")
      .fields("TRANSPOSE_CONV2D", "out_pad:l stride:l output_shape:l first_zp second_zp acc_type")
      .fields("MATMUL FULLY_CONNECTED", "first_zp second_zp acc_type")
      .is("0.50");
  h.without(kNoRegions).table(21, "CUSTOM", "operator_name:x domain_name:x implementation_attrs:x").is("0.51");
  h.without(kBigEndianFloats)
      .more_operators("FFT2D RFFT2D")
      .fields("PAD", "padding:l pad_const.int pad_const.float:x")
      .fields("CLAMP", "min_val.int max_val.int min_val.float:x max_val.float:x")
      .table(22, "FFT2D", "inverse:b")
      .is("0.60");
}

/// They take nothing over from the layouts before them.
void add_current_layouts(History& h) {
  h.without(~0U).with(quirk::kShapesAreInputs).own_tables(current_operators()).is("1.0", Stamp{1, 0});
  // The 1.1 draft only adds to the ends of 1.0's lists, so one table reads both.
  h.is("1.1", Stamp{1, 1, true});
}

void add_stamped_layouts(History& h) {
  using namespace quirk;  // NOLINT(google-build-using-namespace)
  h.without(kShortTensors)
      .more_operators("ERF DIM")
      .fields(kConvolutions, "pad:l stride:l dilation:l first_zp second_zp local_bound:b")
      .fields("TRANSPOSE_CONV2D", "out_pad:l stride:l output_shape:l first_zp second_zp local_bound:b")
      .fields("MATMUL FULLY_CONNECTED", "first_zp second_zp")
      .fields("RESCALE",
              "first_zp second_zp multiplier:l shift:l scale32:b double_round:b per_channel:b input_unsigned:b "
              "output_unsigned:b")
      .fields("FFT2D", "inverse:b local_bound:b")
      .table(23, "RFFT2D", "local_bound:b")
      .is("0.80", Stamp{0, 80});
  h.with(kShapesAreInputs)
      .more_operators("CONST_SHAPE CONCAT_SHAPE ADD_SHAPE SUB_SHAPE MUL_SHAPE DIV_SHAPE")
      .is("0.90", Stamp{0, 90});
  h.more_operators("COS SIN").is("0.100");
  h.close_tags(6, 3).is("0.100-late");
  // For three weeks PAD and CLAMP also held their type.
  h.fields("PAD", "pad_const:x type")
      .fields("CLAMP", "min_val:x max_val:x type")
      .fields("RESCALE", kRescaleFlags)
      .fields(kConvolutions, "pad:l stride:l dilation:l first_zp second_zp local_bound:b acc_type")
      .fields("TRANSPOSE_CONV2D", "out_pad:l stride:l output_shape:l first_zp second_zp local_bound:b acc_type")
      .is("1.0-early");
  h.fields("PAD", "pad_const:x")
      .fields("CLAMP", "min_val:x max_val:x nan_mode")
      .fields("TRANSPOSE_CONV2D", "out_pad:l stride:l first_zp second_zp local_bound:b acc_type")
      .fields(kPools, "pad:l kernel:l stride:l first_zp second_zp acc_type nan_mode")
      .fields(kAlongAxis, "axis nan_mode")
      .table(21, "MAXIMUM MINIMUM", "nan_mode", 22)
      .is("1.0-rc0");
  h.fields(kConvolutions, "pad:l stride:l dilation:l local_bound:b acc_type")
      .fields("TRANSPOSE_CONV2D", "out_pad:l stride:l local_bound:b acc_type")
      .is("1.0-rc0-late");

  Names with_yield{"UNKNOWN"};
  append(with_yield, Op::kArgmax, Op::kWhileLoop);
  append(with_yield, "YIELD VARIABLE VARIABLE_WRITE VARIABLE_READ CONST_SHAPE");
  h.own_tables(with_yield)
      .fields("AVG_POOL2D", "kernel:l stride:l pad:l first_zp second_zp acc_type")
      .fields("NEGATE", "first_zp second_zp")
      .fields("CAST", "")
      .fields("PAD", "pad_const:x")
      .fields("RESCALE", kRescaleFlags)
      .is("1.1-early");
  add_current_layouts(h);
}

constexpr auto kOldTypeNumbers = std::to_array<StoredType>({{DType::kNone},
                                                            {DType::kBool},
                                                            {DType::kInt8, true},
                                                            {DType::kInt4},
                                                            {DType::kInt8},
                                                            {DType::kInt16},
                                                            {DType::kInt32},
                                                            {DType::kInt48},
                                                            {DType::kFp32},
                                                            {DType::kInt16, true},
                                                            {DType::kFp16},
                                                            {DType::kBf16},
                                                            {DType::kShape},
                                                            {DType::kFp8E4M3},
                                                            {DType::kFp8E5M2}});

/// Most commands need no others, and making them all takes longer than many a run.
std::span<const Layout> current_layouts() {
  static const std::vector<Layout> layouts = [] {
    History history;
    add_current_layouts(history);
    return std::move(history.layouts);
  }();
  return layouts;
}

}  // namespace

std::span<const Layout> all_layouts() {
  static const std::vector<Layout> layouts = [] {
    History history;
    add_unstamped_layouts(history);
    add_stamped_layouts(history);
    return std::move(history.layouts);
  }();
  return layouts;
}

const Layout& layout_named(std::string_view name) {
  for (const Layout& layout : current_layouts()) {
    if (layout.name == name) return layout;
  }
  const auto layouts = all_layouts();
  if (const auto found = std::ranges::find(layouts, name, &Layout::name); found != layouts.end()) return *found;
  std::string names;
  for (const Layout& layout : layouts) names += fmt::format("{}{}", names.empty() ? "" : ", ", layout.name);
  fail(ErrorKind::kBadInput, "unknown layout '{}'; the names are {}", name, names);
}

const Layout& current_layout() { return current_layouts().front(); }

uint32_t Layout::number_of(Op op) const {
  const auto own = static_cast<uint32_t>(op);
  if (own < operators.size() && operators[own].op == op) return own;
  return (std::ranges::find(operators, op, &StoredForm::op) - operators.begin()) % operators.size();
}

StoredType type_numbered(const Layout& layout, uint32_t number) {
  if (layout.is_old()) {
    if (number < kOldTypeNumbers.size()) return kOldTypeNumbers.at(number);
  } else if (const std::optional<DType> dtype = dtype_numbered(number)) {
    return {*dtype};
  } else if (number == static_cast<uint32_t>(DType::kInt64) + 1) {
    unsupported("the type MXINT8 of the TOSA 1.1 draft");
  }
  fail(kWrongLayout, "unknown type number {}", number);
}

uint32_t number_of(const Layout& layout, DType dtype) {
  if (!layout.is_old()) return static_cast<uint32_t>(dtype);
  const auto is_it = [&](const StoredType& type) { return type.dtype == dtype && !type.is_unsigned; };
  return std::ranges::find_if(kOldTypeNumbers, is_it) - kOldTypeNumbers.begin();
}

}  // namespace tosafuzz::tosa
