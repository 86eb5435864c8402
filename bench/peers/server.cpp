#include "bench/peers/server.h"

#include "bench/peers/messages.h"
#include "litert_script.h"
#include "targets/external_tool.h"

namespace tosafuzz::bench {
namespace {

constexpr std::chrono::minutes kPeerPatience{10};

}  // namespace

Server Server::arm(Round& round) {
  return {round,
          "tosa-tools",
          {own_folder() / "tosafuzz_bench_arm"},
          "run testing/peers/install, then configure and build again"};
}

Server Server::litert(Round& round) {
  return {round, "litert", {round.plan.python, "-I", "-c", kLiteRtScript}, "--python needs ai-edge-litert"};
}

void Server::start() {
  const std::optional<std::filesystem::path> program = targets::find_program(command_.front());
  if (!program) fail(kMissing, "{} is missing ({})", command_.front(), remedy_);
  command_.front() = *program;
  process_ = std::make_unique<targets::Process>(
      command_, std::map<std::string, std::string>{{"OMP_NUM_THREADS", "1"}, {"OPENBLAS_NUM_THREADS", "1"}});
  const Result<std::vector<Bytes>> version = attempt([&] { return ask("version", {}); });
  if (!version) {
    process_.reset();
    fail(kMissing, "{} ({})", version.error().message(), remedy_);
  }
  round_.results.versions[name_] = as_text(version->at(0));
}

std::vector<Bytes> Server::ask(std::string_view command, const std::vector<ByteView>& arguments) {
  Bytes request;
  append_field(request, as_bytes(command));
  for (const ByteView argument : arguments) append_field(request, argument);
  const std::optional<Bytes> answer = process_->ask(request, std::chrono::steady_clock::now() + kPeerPatience);
  if (!answer) {
    const std::string printed = std::exchange(process_, nullptr)->printed();
    const std::vector<std::string_view> lines = targets::lines_of(printed);
    fail(ErrorKind::kCrash, "{} gave no answer: {}", name_, lines.empty() ? "it printed nothing" : lines.back());
  }
  std::vector<Bytes> results;
  for (const ByteView field : fields_of(*answer)) results.emplace_back(field.begin(), field.end());
  if (as_text(results.at(0)) != "+") fail(ErrorKind::kInternal, "{}: {}", name_, as_text(results.at(1)));
  results.erase(results.begin());
  return results;
}

std::vector<Bytes> Server::prepare(std::string_view command, const std::vector<ByteView>& arguments) {
  if (!process_) start();
  return ask(command, arguments);
}

Contender Server::contender() {
  return [this](int64_t repeats) {
    return std::stod(std::string(as_text(ask("time", {as_bytes(std::to_string(repeats))}).at(0))));
  };
}

}  // namespace tosafuzz::bench
