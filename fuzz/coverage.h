#pragma once

#include <cereal/types/memory.hpp>

#include "formats/archive.h"
#include "generators/generator.h"
#include "npu_sim/modes.h"
#include "results/coverage.h"
#include "targets/target.h"

namespace tosafuzz::generators {

/// A Feature is serialized as raw bytes, since a worker sends dozens for each case.
void serialize(auto& archive, Feature& feature) { archive(cereal::binary_data(&feature, sizeof feature)); }

void serialize(auto& archive, Style& style) {
  // The binding fails to compile if a Style gains a member.
  auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q] = style;
  archive(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q);
}

void save(auto& archive, const Tally& tally) { archive(tally.pack()); }
void load(auto& archive, Tally& tally) {
  Bytes packed;
  archive(packed);
  tally.unpack(packed);
}

}  // namespace tosafuzz::generators

namespace tosafuzz::fuzz {

/// One case's features and the NPU modes that it ran. A graph fills `features`, and a network `layer_features`.
struct CaseCoverage {
  generators::Style style;
  std::vector<generators::Feature> features;
  npu_sim::ModeUse modes;
  bool compared = false;
  std::vector<std::string> layer_features;

  void serialize(auto& archive) { archive(style, features, modes, compared, layer_features); }
};

/// What a campaign's cases have reached on one program and family of NPUs, and how that steers its next graphs.
class Coverage {
 public:
  /// Returns a name such as "vela u85", "vela u55 tflite" or "oracle". The target's options must already be drawn.
  static std::string name_for(const targets::Target& target, const frontends::SourceFormat& source);

  void add(const CaseCoverage& reached);

  /// Counts the features of every case, compared or not, so that the generator stops favouring what the target refuses.
  const generators::Tally& tried() const { return tried_; }
  /// Draws a new style, or sometimes reuses that of a graph that reached a rare NPU mode, limited to its operators.
  generators::Style draw_style(generators::Choices& choices) const;

  results::Reaches reaches(const targets::Target& target, const frontends::SourceFormat& source,
                           tosa::Parts scope) const;

  void serialize(auto& archive) { archive(tried_, compared_, compared_layers_, uses_); }

 private:
  /// How many cases ran one NPU operation in one mode, and the style of the case with the fewest kinds of operator.
  struct Use {
    int64_t count = 0;
    std::shared_ptr<generators::Style> style;  // One case's style is shared by all the modes that it ran.

    void serialize(auto& archive) { archive(count, style); }
  };

  generators::Tally tried_;
  generators::Tally compared_;
  std::set<std::string> compared_layers_;
  std::map<std::pair<uint8_t, size_t>, Use> uses_;
};

}  // namespace tosafuzz::fuzz
