#pragma once

#include <map>
#include <string>

#include "formats/error.h"
#include "tosa/operators.h"

// What differs between the published layouts of a .tosa file. The reader and the writer are driven by these tables.
namespace tosafuzz::tosa {

/// How a field of an attribute table is stored.
enum class Wire : uint8_t { kInt, kFlag, kFloat, kInts, kShorts, kFloats, kBytes };

struct StoredField {
  /// That of the attribute or the operand that it is in 1.0, or one that upgrade.cpp knows.
  std::string_view name;
  Wire wire;
  /// Null unless it is an attribute in 1.0 as well.
  const AttributeField* attribute = nullptr;
};

/// An operator as one layout has it.
struct StoredForm {
  std::string_view name;
  std::optional<Op> op;  // None for one that a Graph does not have.
  /// Of its attribute table, or 0 for none. Two branches of the schema numbered one table differently.
  uint8_t tag = 0;
  uint8_t other_tag = 0;
  std::vector<StoredField> fields;  // By slot.
};

namespace quirk {
inline constexpr unsigned kNoRegions = 1 << 0;
inline constexpr unsigned kOldTypes = 1 << 1;         // Numbered as before 1.0, with unsigned ones.
inline constexpr unsigned kPlaceholders = 1 << 2;     // An operator gives each input.
inline constexpr unsigned kNpyConstants = 1 << 3;     // A constant may be the name of a file.
inline constexpr unsigned kQuantInfo = 1 << 4;        // Zero points are a second union of the operator.
inline constexpr unsigned kLooseWindows = 1 << 5;     // A window's steps need not cover its input exactly.
inline constexpr unsigned kCroppingOutPad = 1 << 6;   // A positive out_pad removes elements.
inline constexpr unsigned kBigEndianFloats = 1 << 7;  // As the Python writer stored FP32; the C++ one did not.
inline constexpr unsigned kShapesAreInputs = 1 << 8;  // When writing, although the attribute fields remain.
inline constexpr unsigned kShortTensors = 1 << 9;     // Any field after the data is from before 0.21, and says nothing.
}  // namespace quirk

struct Stamp {
  int major = 0;
  int minor = 0;
  bool is_draft = false;
};

struct Layout {
  std::string_view name;
  unsigned quirks = 0;
  std::vector<StoredForm> operators;  // By number, from 0.
  std::optional<Stamp> stamp;         // For those that can be written.

  bool has(unsigned quirk) const { return (quirks & quirk) != 0; }
  bool is_old() const { return has(quirk::kOldTypes); }
  /// 0 if it has no such operator.
  uint32_t number_of(Op op) const;
};

/// Oldest first.
std::span<const Layout> all_layouts();
/// Throws kBadInput.
const Layout& layout_named(std::string_view name);
const Layout& current_layout();

struct StoredType {
  DType dtype;
  bool is_unsigned = false;
};

/// Throws kUnsupported for a type of the 1.1 draft.
StoredType type_numbered(const Layout& layout, uint32_t number);
uint32_t number_of(const Layout& layout, DType dtype);

/// The cause of an error that says that a file does not have the layout that it was read as.
inline constexpr Cause kWrongLayout{ErrorKind::kBadInput, "wrong layout"};

}  // namespace tosafuzz::tosa
