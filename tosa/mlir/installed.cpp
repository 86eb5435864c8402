// Has an installed MLIR turn what parse_mlir() cannot read into the generic form.
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "formats/encoding.h"
#include "formats/file.h"
#include "tosa/mlir/scanner.h"
#include "tosa/mlir/text.h"

namespace tosafuzz::tosa {
namespace {

/// The usual form differs between releases, so each of these is tried.
constexpr std::array kParsers{"mlir-opt", "mlir-opt-22", "tosa-opt", "iree-opt"};

/// Returns nothing if the program is not on the PATH or refuses the file.
std::optional<Bytes> generic_form(std::string program, const std::filesystem::path& input) {
  const std::filesystem::path output = input.parent_path() / "generic.mlir";
  std::array<std::string, 3> flags{"--mlir-print-op-generic", "--split-input-file", "--allow-unregistered-dialect"};
  const std::array<char*, 5> words{program.data(), flags[0].data(), flags[1].data(), flags[2].data(), nullptr};
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, input.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  int status = posix_spawnp(&child, program.c_str(), &files, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (status != 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) != child || status != 0) return std::nullopt;
  return formats::read_file(output);
}

}  // namespace

Graph read_mlir(std::string_view file) {
  const bool is_bytecode = file.starts_with("ML\xEFR");
  Result<Graph> graph = is_bytecode ? std::unexpected(Error(mlir::kSyntax, "this is MLIR's bytecode"))
                                    : attempt([&] { return parse_mlir(file); });
  if (graph || graph.error().label() != mlir::kSyntax.label) return value_or_throw(std::move(graph));
  const formats::TemporaryFolder folder;
  const std::filesystem::path input = folder.path() / "model.mlir";
  formats::write_file(input, as_bytes(is_bytecode ? std::string(file) : formats::to_utf8(file)));
  for (const char* program : kParsers) {
    if (const std::optional<Bytes> generic = generic_form(program, input)) {
      return with_context(fmt::format("as {} prints it", program), [&] { return parse_mlir(as_text(*generic)); });
    }
  }
  fail(ErrorKind::kBadInput, "{}; no mlir-opt, tosa-opt or iree-opt on the PATH reads the file either",
       graph.error().message());
}

}  // namespace tosafuzz::tosa
