#include "targets/mlir/harness.h"

#include <fmt/format.h>

#include "tosa/mlir_text.h"

namespace tosafuzz::targets::mlir {
namespace {

using tosa::DType;
using tosa::mlir_type;
using tosa::TensorType;

// The server's socket I/O and main loop. Addresses go to the C library as integers, which the 64-bit calling
// conventions pass like pointers. The flag 256 is MSG_WAITALL.
constexpr std::string_view kTransport = R"(
func.func private @recv(i32, i64, i64, i32) -> i64
func.func private @send(i32, i64, i64, i32) -> i64
func.func private @take(%address: index, %size: i64) -> i1 {
  %socket = arith.constant 0 : i32
  %whole = arith.constant 256 : i32
  %at = arith.index_cast %address : index to i64
  %got = func.call @recv(%socket, %at, %size, %whole) : (i32, i64, i64, i32) -> i64
  %all = arith.cmpi eq, %got, %size : i64
  return %all : i1
}
func.func private @give(%address: index, %size: i64) {
  %zero = arith.constant 0 : i32
  %at = arith.index_cast %address : index to i64
  %sent = func.call @send(%zero, %at, %size, %zero) : (i32, i64, i64, i32) -> i64
  return
}
func.func private @give_length(%length: i64) {
  %word = memref.alloca() : memref<i64>
  memref.store %length, %word[] : memref<i64>
  %address = memref.extract_aligned_pointer_as_index %word : memref<i64> -> index
  %size = arith.constant 8 : i64
  func.call @give(%address, %size) : (index, i64) -> ()
  return
}
func.func @entry() {
  %head = memref.alloca() : memref<2xi64>
  %address = memref.extract_aligned_pointer_as_index %head : memref<2xi64> -> index
  %size = arith.constant 16 : i64
  %second = arith.constant 1 : index
  scf.while : () -> () {
    %more = func.call @take(%address, %size) : (index, i64) -> i1
    scf.condition(%more)
  } do {
    %number = memref.load %head[%second] : memref<2xi64>
    func.call @dispatch(%number) : (i64) -> ()
    scf.yield
  }
  return
}
)";

using Words = std::vector<std::string>;

/// Returns `type` with its elements widened as a Tensor stores them.
TensorType stored_type(TensorType type) {
  if (type.dtype == DType::kBool || type.dtype == DType::kInt4) type.dtype = DType::kInt8;
  if (type.dtype == DType::kInt48) type.dtype = DType::kInt64;
  return type;
}

Words numbered(std::string_view stem, size_t count) {
  Words words;
  for (size_t i = 0; i < count; ++i) words.push_back(fmt::format("%{}{}", stem, i));
  return words;
}

Words types_of(const tosa::Graph& graph, const std::vector<tosa::ValueId>& ids, bool stored) {
  Words words;
  for (const tosa::ValueId id : ids) words.push_back(mlir_type(stored ? stored_type(graph.type(id)) : graph.type(id)));
  return words;
}

std::string call(const tosa::Graph& graph, std::string_view callee, const Words& results, const Words& operands,
                 bool stored) {
  return fmt::format("  {}{}func.call @{}({}) : ({}) -> ({})\n", fmt::join(results, ", "), results.empty() ? "" : " = ",
                     callee, fmt::join(operands, ", "), fmt::join(types_of(graph, graph.inputs, stored), ", "),
                     fmt::join(types_of(graph, graph.outputs, stored), ", "));
}

/// Prints a function `name` that takes and returns stored types (see stored_type()), and calls graph number `index`.
std::string print_adapter(const tosa::Graph& graph, size_t index, std::string_view name) {
  Words parameters = numbered("in", graph.inputs.size());
  Words operands = parameters;
  std::string body;
  const auto convert = [&](std::string& value, std::string_view how, const TensorType& from, const TensorType& to) {
    if (from == to) return;
    body += fmt::format("  {0}_cast = arith.{1} {0} : {2} to {3}\n", value, how, mlir_type(from), mlir_type(to));
    value += "_cast";
  };
  for (size_t i = 0; i < operands.size(); ++i) {
    const TensorType& type = graph.type(graph.inputs[i]);
    parameters[i] += ": " + mlir_type(stored_type(type));
    convert(operands[i], "trunci", stored_type(type), type);
  }
  Words results = numbered("out", graph.outputs.size());
  body += call(graph, function_name(index), results, operands, /*stored=*/false);
  for (size_t i = 0; i < results.size(); ++i) {
    const TensorType& type = graph.type(graph.outputs[i]);
    convert(results[i], type.dtype == DType::kBool ? "extui" : "extsi", type, stored_type(type));
  }
  return fmt::format("func.func @{0}({1}) -> ({2}) {{\n{3}  \"func.return\"({4}) : ({2}) -> ()\n}}\n", name,
                     fmt::join(parameters, ", "),
                     fmt::to_string(fmt::join(types_of(graph, graph.outputs, /*stored=*/true), ", ")), body,
                     fmt::join(results, ", "));
}

/// Prints MLIR that allocates a buffer, and defines %NAME_buffer, %NAME_address and %NAME_size.
std::string buffer_for(const std::string& name, const TensorType& type) {
  return fmt::format(
      "  {0}_buffer = memref.alloc() : {1}\n"
      "  {0}_address = memref.extract_aligned_pointer_as_index {0}_buffer : {1} -> index\n"
      "  {0}_size = arith.constant {2} : i64\n",
      name, mlir_type(type, "memref"), type.storage_bytes());
}

std::string print_handler(const tosa::Graph& graph, size_t index) {
  const std::string adapter = fmt::format("stored{}", index);
  std::string text = print_adapter(graph, index, adapter) + fmt::format("func.func private @serve{}() {{\n", index);
  const Words inputs = numbered("in", graph.inputs.size());
  const Words outputs = numbered("out", graph.outputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const TensorType type = stored_type(graph.type(graph.inputs[i]));
    text +=
        buffer_for(inputs[i], type) + fmt::format(
                                          "  {0}_whole = func.call @take({0}_address, {0}_size) : (index, i64) -> i1\n"
                                          "  {0} = bufferization.to_tensor {0}_buffer restrict writable : {1} to {2}\n",
                                          inputs[i], mlir_type(type, "memref"), mlir_type(type));
  }
  text += call(graph, adapter, outputs, inputs, /*stored=*/true);
  int64_t length = 0;
  for (const tosa::ValueId id : graph.outputs) length += graph.type(id).storage_bytes();
  text += fmt::format("  %length = arith.constant {} : i64\n  func.call @give_length(%length) : (i64) -> ()\n", length);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const TensorType type = stored_type(graph.type(graph.outputs[i]));
    text += buffer_for(outputs[i], type) +
            fmt::format(
                "  bufferization.materialize_in_destination {0} in restrict writable {0}_buffer : ({1}, {2}) -> ()\n"
                "  func.call @give({0}_address, {0}_size) : (index, i64) -> ()\n",
                outputs[i], mlir_type(type), mlir_type(type, "memref"));
  }
  return text + "  return\n}\n";
}

}  // namespace

std::string function_name(size_t index) { return fmt::format("graph{}", index); }

std::string print_server(std::span<const tosa::Graph* const> graphs) {
  std::string text(kTransport);
  std::string dispatch;
  for (size_t i = 0; i < graphs.size(); ++i) {
    if (graphs[i] == nullptr) continue;
    text += print_handler(*graphs[i], i);
    dispatch += fmt::format(
        "  %number{0} = arith.constant {0} : i64\n"
        "  %is{0} = arith.cmpi eq, %number, %number{0} : i64\n"
        "  scf.if %is{0} {{ func.call @serve{0}() : () -> () }}\n",
        i);
  }
  return text + fmt::format("func.func private @dispatch(%number: i64) {{\n{}  return\n}}\n", dispatch);
}

Bytes request_for(size_t index, std::span<const tosa::Tensor> inputs) {
  Bytes request;
  append_le(request, index, 8);
  for (const tosa::Tensor& input : inputs) request.insert(request.end(), input.bytes().begin(), input.bytes().end());
  return request;
}

std::optional<std::vector<tosa::Tensor>> outputs_in(ByteView answer, std::span<const TensorType> types) {
  std::vector<tosa::Tensor> outputs;
  for (const TensorType& type : types) {
    if (std::ssize(answer) < type.storage_bytes()) return std::nullopt;
    outputs.push_back(tosa::Tensor::from_storage(type, answer.first(type.storage_bytes())));
    answer = answer.subspan(type.storage_bytes());
  }
  return answer.empty() ? std::optional(std::move(outputs)) : std::nullopt;
}

}  // namespace tosafuzz::targets::mlir
