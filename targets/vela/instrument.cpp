#include "targets/vela/instrument.h"

#include <algorithm>

#include "evidence_source.h"
#include "formats/file.h"
#include "formats/workplace.h"
#include "targets/command/declaration.h"
#include "targets/process.h"
#include "vela_instrument.h"

namespace tosafuzz::targets::vela {
namespace {

namespace fs = std::filesystem;

/// Says what the folder is a build of. It is written first, and kManifest last.
constexpr const char* kOriginFile = "origin.txt";
constexpr const char* kManifest = "instrumented.json";
constexpr const char* kEvidenceFile = "tosafuzz_evidence.cpp";

std::string checked_origin(const std::string& origin) {
  if (formats::is_folder(origin)) return fs::canonical(origin);
  const auto is_of_release = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '.'; };
  if (origin.empty() || std::isdigit(static_cast<unsigned char>(origin.front())) == 0 ||
      !std::ranges::all_of(origin, is_of_release)) {
    fail(ErrorKind::kBadInput, "'{}' is neither a release of Vela, such as 5.2.0, nor a folder", origin);
  }
  return origin;
}

/// A folder whose first build failed before it had any source may be used for another origin.
void claim_folder(const fs::path& out, const std::string& origin) {
  std::error_code error;
  if (formats::path_exists(out / kOriginFile)) {
    const Bytes earlier = formats::read_file(out / kOriginFile);
    if (as_text(earlier) != origin && (formats::path_exists(out / "source") || formats::path_exists(out / "build"))) {
      fail(ErrorKind::kBadInput, "{} holds a build of {}; choose another --out", out.string(), as_text(earlier));
    }
  } else if (formats::path_exists(out) && !fs::is_empty(out, error)) {
    fail(ErrorKind::kBadInput, "{} is neither empty nor an instrumented build; choose another --out", out.string());
  }
  formats::write_file(out / kOriginFile, as_bytes(origin));
}

}  // namespace

fs::path instrument(InstrumentOptions options) {
  const std::string origin = checked_origin(options.origin);
  const std::optional<fs::path> python = find_program("python3");
  if (!python) fail(ErrorKind::kBadInput, "python3 is not on the PATH");
  claim_folder(options.out, origin);
  options.out = fs::canonical(options.out);
  const formats::Workplace workplace(options.out);
  // A new time stamp would make the build link again.
  const fs::path evidence = options.out / kEvidenceFile;
  if (!formats::path_exists(evidence) || as_text(formats::read_file(evidence)) != kEvidenceSource) {
    formats::write_file(evidence, as_bytes(std::string_view(kEvidenceSource)));
  }
  Process script({*python, "-c", kInstrumentScript, origin, options.out, std::to_string(options.jobs),
                  options.has_sanitizers ? "address,undefined" : ""},
                 {}, Process::Output::kToSocket);
  while (const std::optional<std::string> line = script.receive_line(Deadline::max())) {
    fmt::print(stderr, "{}\n", printable(*line));
  }
  if (script.wait(Deadline::max()) != 0) {
    const std::string complaint = script.printed();
    fail(ErrorKind::kBadInput, "{}", complaint.substr(0, complaint.find_last_not_of('\n') + 1));
  }
  return options.out / "bin/vela";
}

std::optional<InstrumentedBuild> instrumented_build(const fs::path& program) {
  std::error_code error;
  const fs::path home = fs::canonical(program, error).parent_path().parent_path();
  if (!formats::path_exists(home / kEvidenceFile)) return std::nullopt;
  if (!formats::path_exists(home / kManifest)) {
    fail(ErrorKind::kBadInput, "the build in {} is unfinished; 'tosafuzz instrument' carries on with it",
         home.string());
  }
  const Bytes text = formats::read_file(home / kManifest);
  Declaration declared = with_context((home / kManifest).string(), [&] { return parse_declaration(as_text(text)); });
  return InstrumentedBuild{std::move(declared.source_scope), home / declared.ordinary};
}

}  // namespace tosafuzz::targets::vela
