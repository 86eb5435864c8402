#include "fuzz/corpus.h"

#include <charconv>

#include "formats/archive.h"
#include "formats/file.h"
#include "formats/workplace.h"
#include "generators/data.h"
#include "oracle/oracle.h"
#include "results/stored.h"
#include "tosa/verifier.h"

namespace tosafuzz::fuzz {
namespace {

namespace fs = std::filesystem;

triage::TestCase case_in(const fs::path& path) {
  frontends::Model model = frontends::load_model(path);
  value_or_throw(tosa::verify(model.graph));
  triage::TestCase test{{model.graph, generators::complete_inputs(model, 0)}, std::move(model.source)};
  test.expected = value_or_throw(oracle::run(test.graph, test.inputs));
  return test;
}

}  // namespace

fs::path kept_folder_in(const fs::path& root, const targets::Target& target, const frontends::SourceFormat& source) {
  return root / formats::kFeedbackFolder / fmt::format("{}-{}", target.backend().name, source.name);
}

/// The name ends with the seed of the options, so that the folder is an ordinary case.
fs::path save_kept(const fs::path& folder, const KeptCase& kept) {
  fs::path path = folder / fmt::format("{}-{:x}", results::fingerprint_of(formats::pack(kept.test)), kept.options_seed);
  tosa::save_case(path, kept.test.graph, kept.test.inputs, kept.test.expected, kept.test.source.original());
  return path;
}

KeptCase load_kept(const fs::path& path) {
  KeptCase kept{case_in(path)};
  if (!kept.test.source.is_imported()) kept.test.source = {};
  const std::string name = path.filename();
  std::from_chars(&name[name.rfind('-') + 1], name.data() + name.size(), kept.options_seed, 16);
  return kept;
}

triage::TestCase load_seed_model(const fs::path& path, const frontends::SourceFormat& source) {
  return with_context(path.string(), [&] {
    triage::TestCase test = case_in(path);
    if (&source == &frontends::kTosa) test.source = {};
    if (test.source.format != &source) fail(ErrorKind::kBadInput, "it is no model for --from {}", source.name);
    return test;
  });
}

}  // namespace tosafuzz::fuzz
