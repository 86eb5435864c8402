#pragma once

// The way in which a case fails, less all that varies between cases of one cause.

#include <nlohmann/json_fwd.hpp>

#include "triage/outcome.h"

namespace tosafuzz::triage {

struct Signature {
  Kind kind = Kind::kWrongResult;
  std::string rule;
  /// For an internal error or an abort, the target's message without its numbers and names.
  std::string message;
  bool is_off_by_one = false;
  /// The functions that tell a crash or a traceback from others, the innermost first. Each is FILE:NAME.
  std::vector<std::string> frames;

  bool operator==(const Signature&) const = default;
  void serialize(auto& archive) { archive(kind, rule, message, is_off_by_one, frames); }
};

using Signatures = std::vector<Signature>;

Signature signature_of(const Outcome& failure);

/// Adds those of `more` that `seen` lacks.
void add_signatures(Signatures& seen, const Signatures& more);

/// Whether a fault that has been `seen` to fail in these ways accounts for `now`. A fault that gives large errors can
/// give small ones, but one that is only ever off by one does not account for a large error. Frames count only if both
/// have some, since an ordinary build gives none.
bool accounts_for(const Signatures& seen, const Signature& now);

/// Whether `now` has a message or frames, and the fault has given only other ones with that kind, as two assertions do.
bool contradicts(const Signatures& seen, const Signature& now);

/// Whether `now` is a crash with the same frames and message as one that was `seen`. That alone makes it one fault. A
/// traceback does not, since an adapter may raise every error of its compiler in one place.
bool is_same_crash(const Signatures& seen, const Signature& now);

/// Such as "wrong_result (off by one)" or "hazard (blockdep)".
std::string describe(const Signature& signature);

void to_json(nlohmann::json& json, const Signature& signature);
/// Throws kBadInput, or the JSON library's exceptions.
void from_json(const nlohmann::json& json, Signature& signature);

}  // namespace tosafuzz::triage
