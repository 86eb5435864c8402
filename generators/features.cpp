#include "generators/features.h"

#include <fmt/format.h>

#include <algorithm>

#include "tosa/verifier.h"

namespace tosafuzz::generators {
namespace {

using tosa::DType;
using tosa::Op;

void sort_and_thin(std::vector<Feature>& features) {
  std::ranges::sort(features);
  features.erase(std::ranges::unique(features).begin(), features.end());
}

/// Whether the result of `first` can be the main operand of `second`.
bool can_follow(Form first, Form second) {
  if (first.row->out != second.row->in || takes_any_type(second) || info(first.op).results == 0) return false;
  if (second.op == Op::kVariableRead) return false;
  const tosa::OperandInfo& given = main_operand(first.op);
  const tosa::OperandInfo& taken = main_operand(second.op);
  return given.min_rank <= taken.max_rank && taken.min_rank <= given.max_rank;
}

}  // namespace

Feature Feature::of(Form form) { return {1, {form.op}, static_cast<uint8_t>(form.row - info(form.op).rows.data())}; }

std::string name_of(const Feature& feature) {
  std::string name(name_of(feature.ops[0]));
  for (size_t i = 1; i < feature.length; ++i) name += fmt::format(" > {}", name_of(feature.ops.at(i)));
  if (feature.length > 1) return name;
  const tosa::TypeRow& row = info(feature.ops[0]).rows.at(feature.row);
  for (const DType type : {row.in, row.weight, row.out}) {
    if (type != DType::kNone) name += fmt::format(" {}", name_of(type));
  }
  if (info(row.in).is_float && row.acc != DType::kNone) name += fmt::format(" acc {}", name_of(row.acc));
  return name;
}

std::vector<Feature> features_of(const tosa::Graph& graph) {
  const std::vector<int> producer = producers(graph);
  const auto before = [&](const tosa::Node& node) {
    std::vector<const tosa::Node*> nodes;
    for (const tosa::ValueId id : node.inputs) {
      if (producer[id] >= 0) nodes.push_back(&graph.nodes[producer[id]]);
    }
    return nodes;
  };
  std::vector<Feature> features;
  for (const tosa::Node& node : graph.nodes) {
    features.push_back(Feature::of({node.op, type_row_of(graph, node)}));
    for (const tosa::Node* second : before(node)) {
      features.push_back(Feature::of(second->op, node.op));
      for (const tosa::Node* first : before(*second)) features.push_back(Feature::of(first->op, second->op, node.op));
    }
  }
  sort_and_thin(features);
  return features;
}

std::vector<Feature> possible_features(const Support& support) {
  std::vector<Feature> features;
  for (const Form& middle : support.forms) {
    features.push_back(Feature::of(middle));
    std::vector<Op> earlier;
    std::vector<Op> later;
    for (const Form& other : support.forms) {
      const auto is_stored = [&](Form a, Form b) {
        return support.stored_int48 || a.row->out != DType::kInt48 || (a.row->in != a.row->out && b.op == Op::kRescale);
      };
      if (can_follow(other, middle) && is_stored(other, middle)) earlier.push_back(other.op);
      if (can_follow(middle, other) && is_stored(middle, other)) later.push_back(other.op);
    }
    earlier.erase(std::ranges::unique(earlier).begin(), earlier.end());
    later.erase(std::ranges::unique(later).begin(), later.end());
    for (const Op last : later) {
      features.push_back(Feature::of(middle.op, last));
      for (const Op first : earlier) features.push_back(Feature::of(first, middle.op, last));
    }
  }
  sort_and_thin(features);
  return features;
}

size_t Tally::index_of(const Feature& feature) {
  size_t index = 0;
  for (const Op op : feature.ops) index = index * kSide + static_cast<size_t>(op);
  return index + feature.row;
}

Bytes Tally::pack() const {
  static_assert(kSide * kSide * kSide < 1 << 24);
  Bytes packed;
  for (size_t row = 0; row < places_.size(); ++row) {
    for (size_t i = 0; places_[row] != 0 && i < kSide; ++i) {
      if (const uint8_t count = rows_[places_[row]][i]; count != 0) {
        append_le(packed, (row * kSide + i) << 8 | count, 4);
      }
    }
  }
  return packed;
}

void Tally::unpack(ByteView packed) {
  for (size_t i = 0; i + 4 <= packed.size(); i += 4) at(load<uint32_t>(&packed[i]) >> 8) = packed[i];
}

uint8_t& Tally::at(size_t index) {
  uint16_t& place = places_.at(index / kSide);
  if (place == 0) {
    place = static_cast<uint16_t>(rows_.size());
    rows_.emplace_back();
  }
  return rows_[place][index % kSide];
}

void Tally::add(const Feature& feature) {
  uint8_t& count = at(index_of(feature));
  if (count < UINT8_MAX) ++count;
}

}  // namespace tosafuzz::generators
