#include "tosa/serializer/extent.h"

#include <tosa_generated.h>

#include "formats/flatbuffer.h"
#include "formats/limits.h"
#include "tosa/serializer/stored_operator.h"

namespace tosafuzz::tosa {
namespace {

/// Adds up the lists and names of a file that is not verified yet, checking each offset before it follows it.
class ExtentCounter {
 public:
  explicit ExtentCounter(ByteView file) : verifier_(formats::verifier_of(file)), unfolding_(file.size()) {}

  void file(ByteView bytes, bool has_regions) {
    const flatbuffers::uoffset_t root = verifier_.VerifyOffset(0);
    if (root == 0) damaged();
    const Table& top = opened(reinterpret_cast<const Table*>(bytes.data() + root));
    if (!has_regions) return each(top, wire::FileOfBlocks::VT_BLOCKS, &ExtentCounter::block);
    each(top, wire::File::VT_REGIONS, &ExtentCounter::region);
  }

 private:
  using Table = flatbuffers::Table;
  using Slot = flatbuffers::voffset_t;

  const Table& opened(const Table* table) {
    if (!table->VerifyTableStart(verifier_)) damaged();
    verifier_.EndTable();
    return *table;
  }

  template <class T>
  const T* field(const Table& table, Slot slot) {
    if (!table.VerifyOffset(verifier_, slot)) damaged();
    return table.GetPointer<const T*>(slot);
  }

  template <class T>
  const flatbuffers::Vector<flatbuffers::Offset<T>>* list(const Table& table, Slot slot) {
    const auto* found = field<flatbuffers::Vector<flatbuffers::Offset<T>>>(table, slot);
    if (!verifier_.VerifyVector(found)) damaged();
    // What reading an entry costs, at the least.
    unfolding_.add(uint64_t{32} * VectorLength(found));
    return found;
  }

  void each(const Table& table, Slot slot, void (ExtentCounter::*visit)(const Table&)) {
    const auto* tables = list<Table>(table, slot);
    for (uint32_t i = 0; i < VectorLength(tables); ++i) (this->*visit)(opened(tables->Get(i)));
  }

  void text(const flatbuffers::String* name) {
    if (!verifier_.VerifyString(name)) damaged();
    if (name != nullptr) unfolding_.add(name->size());
  }

  uint32_t names(const Table& table, Slot slot) {
    const auto* all = list<flatbuffers::String>(table, slot);
    for (uint32_t i = 0; i < VectorLength(all); ++i) text(all->Get(i));
    return VectorLength(all);
  }

  /// Every table that has a name has it first.
  void named(const Table& table) { text(field<flatbuffers::String>(table, wire::Tensor::VT_NAME)); }

  void op(const Table& table) {
    // A constant has no operands.
    if (names(table, wire::Operator::VT_INPUTS) > 0) {
      check_limit(formats::Limit::kOperators, ++operators_, ErrorKind::kBadInput, "the graph has more");
    }
    names(table, wire::Operator::VT_OUTPUTS);
  }

  void block(const Table& table) {
    named(table);
    each(table, wire::Block::VT_OPERATORS, &ExtentCounter::op);
    each(table, wire::Block::VT_TENSORS, &ExtentCounter::named);
    each(table, wire::Block::VT_SHAPES, &ExtentCounter::named);
    names(table, wire::Block::VT_INPUTS);
    names(table, wire::Block::VT_OUTPUTS);
  }

  void region(const Table& table) {
    named(table);
    each(table, wire::Region::VT_BLOCKS, &ExtentCounter::block);
  }

  flatbuffers::Verifier verifier_;
  formats::Unfolding unfolding_;
  int64_t operators_ = 0;
};

}  // namespace

void verify_file(ByteView file, bool has_regions) {
  ExtentCounter(file).file(file, has_regions);
  flatbuffers::Verifier verifier = formats::verifier_of(file);
  if (!(has_regions ? verifier.VerifyBuffer<wire::File>(nullptr)
                    : verifier.VerifyBuffer<wire::FileOfBlocks>(nullptr))) {
    damaged();
  }
}

}  // namespace tosafuzz::tosa
