#include "targets/mlir/memo.h"

#include "tosa/mlir_text.h"

namespace tosafuzz::targets::mlir {

Result<Execution> remembering(const Target& target, const Job& job, const std::function<Result<Execution>()>& run) {
  constexpr size_t kMostBytes = 32 << 20;
  static std::map<std::string, Result<Execution>> seen;
  static size_t bytes = 0;
  const Result<std::string> text = attempt([&] { return job.short_timeout ? tosa::print_mlir(job.graph) : ""; });
  if (!text || text->empty()) return run();
  std::string key = *text + target.name();
  for (const tosa::Tensor& input : job.inputs) key += as_text(input.bytes());
  if (const auto found = seen.find(key); found != seen.end()) return found->second;

  Result<Execution> result = run();
  if (result) result->run_on = nullptr;  // It would keep a program running.
  bytes += key.size();
  for (const tosa::ValueId id : job.graph.outputs) bytes += job.graph.type(id).storage_bytes();
  if (bytes > kMostBytes) {
    seen.clear();
    bytes = 0;
  } else {
    seen.emplace(std::move(key), result);
  }
  return result;
}

}  // namespace tosafuzz::targets::mlir
