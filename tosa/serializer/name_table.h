#pragma once

#include <bit>
#include <string_view>
#include <vector>

#include "tosa/graph.h"

namespace tosafuzz::tosa {

/// From names, which must outlive it, to values. A file names each value three times or more, and with a
/// std::unordered_map that was a quarter of the time to read it.
class NameTable {
 public:
  static constexpr ValueId kUnknown = -1;

  void reserve(size_t count) {
    if (2 * count <= slots_.size()) return;
    entries_.reserve(count);
    slots_.assign(std::bit_ceil(2 * count), kFree);
    for (size_t i = 0; i < entries_.size(); ++i) slots_[slot_for(entries_[i].name, entries_[i].hash)] = i;
  }

  ValueId find(std::string_view name) const {
    const uint32_t index = slots_[slot_for(name, hash_of(name))];
    return index == kFree ? kUnknown : entries_[index].id;
  }
  bool contains(std::string_view name) const { return find(name) != kUnknown; }

  /// False if the name is taken.
  bool add(std::string_view name, ValueId id) {
    if (2 * entries_.size() >= slots_.size()) reserve(slots_.size());
    const uint32_t hash = hash_of(name);
    uint32_t& index = slots_[slot_for(name, hash)];
    if (index != kFree) return false;
    index = entries_.size();
    entries_.push_back({name, hash, id});
    return true;
  }

 private:
  static constexpr uint32_t kFree = UINT32_MAX;

  struct Entry {
    std::string_view name;
    uint32_t hash;
    ValueId id;
  };

  static uint32_t hash_of(std::string_view name) { return std::hash<std::string_view>()(name); }

  /// The one that has the name, or else the free one where it belongs.
  size_t slot_for(std::string_view name, uint32_t hash) const {
    const size_t mask = slots_.size() - 1;
    for (size_t slot = hash & mask;; slot = (slot + 1) & mask) {
      const uint32_t index = slots_[slot];
      if (index == kFree || (entries_[index].hash == hash && entries_[index].name == name)) return slot;
    }
  }

  std::vector<Entry> entries_;
  /// Indices of entries. Its size is a power of two, and at most half are in use.
  std::vector<uint32_t> slots_{kFree, kFree};
};

}  // namespace tosafuzz::tosa
