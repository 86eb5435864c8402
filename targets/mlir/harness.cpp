#include "targets/mlir/harness.h"

#include <fmt/format.h>

#include <map>

namespace tosafuzz::targets::mlir {
namespace {

/// Each input starts at a multiple of this in the harness's buffer, which begins with the message's length.
constexpr int64_t kInputAlignment = 16;
constexpr int64_t kLengthBytes = 8;

/// The type that the LLVM dialect has for a buffer: two pointers, an offset, and its sizes and strides.
std::string descriptor_of(const tosa::TensorType& type) {
  const std::string lists = type.rank() > 0 ? fmt::format(", array<{0} x i64>, array<{0} x i64>", type.rank()) : "";
  return fmt::format("!llvm.struct<(ptr, ptr, i64{})>", lists);
}

class HarnessPrinter {
 public:
  std::string print(const Ends& ends) {
    int64_t size = kInputAlignment;
    for (const tosa::TensorType& type : ends.inputs) {
      add_input(type, size);
      size += round_up(type.storage_bytes(), kInputAlignment);
    }
    call(ends.outputs);
    const std::string whole = number(size);
    const std::string one = number(1);
    std::string constants;
    for (const auto& [value, name] : numbers_) {
      constants += fmt::format("  {} = llvm.mlir.constant({} : i64) : i64\n", name, value);
    }
    // The flag 256 is MSG_WAITALL.
    return fmt::format(R"(llvm.func @calloc(i64, i64) -> !llvm.ptr
llvm.func @recv(i32, !llvm.ptr, i64, i32) -> i64
llvm.func @send(i32, !llvm.ptr, i64, i32) -> i64
llvm.func @entry() {{
  %zero = llvm.mlir.constant(0 : i32) : i32
  %wait = llvm.mlir.constant(256 : i32) : i32
{0}  %buffer = llvm.call @calloc({1}, {2}) : (i64, i64) -> !llvm.ptr
  llvm.br ^receive
^receive:
  %received = llvm.call @recv(%zero, %buffer, {1}, %wait) : (i32, !llvm.ptr, i64, i32) -> i64
  %is_whole = llvm.icmp "eq" %received, {1} : i64
  llvm.cond_br %is_whole, ^run, ^end
^run:
{3}  llvm.br ^receive
^end:
  llvm.return
}}
)",
                       constants, whole, one, body_);
  }

 private:
  std::string number(int64_t value) { return numbers_[value] = fmt::format("%number{}", value); }

  void add_input(const tosa::TensorType& type, int64_t offset) {
    const std::string pointer = fmt::format("%input{}", offset);
    body_ += fmt::format("  {} = llvm.getelementptr %buffer[{}] : (!llvm.ptr, i64) -> !llvm.ptr, i8\n", pointer,
                         number(offset));
    arguments_.insert(arguments_.end(), {pointer, pointer, number(0)});
    for (const Shape& list : {type.shape, strides_of(type.shape)}) {
      for (const int64_t each : list) arguments_.push_back(number(each));
    }
    types_.insert(types_.end(), 2, "!llvm.ptr");
    types_.resize(arguments_.size(), "i64");
  }

  void send(std::string_view pointer, int64_t size) {
    body_ += fmt::format("  llvm.call @send(%zero, {}, {}, %zero) : (i32, !llvm.ptr, i64, i32) -> i64\n", pointer,
                         number(size));
  }

  void call(std::span<const tosa::TensorType> outputs) {
    std::vector<std::string> descriptors;
    int64_t length = 0;
    for (const tosa::TensorType& type : outputs) {
      descriptors.push_back(descriptor_of(type));
      length += type.storage_bytes();
    }
    const std::string list = fmt::to_string(fmt::join(descriptors, ", "));
    const std::string result = outputs.size() > 1 ? fmt::format("!llvm.struct<({})>", list) : list;
    body_ += fmt::format("  {}llvm.call @main({}) : ({}) -> ({})\n  llvm.store {}, %buffer : i64, !llvm.ptr\n",
                         outputs.empty() ? "" : "%results = ", fmt::join(arguments_, ", "), fmt::join(types_, ", "),
                         result, number(length));
    send("%buffer", kLengthBytes);
    for (size_t i = 0; i < outputs.size(); ++i) {
      body_ += fmt::format("  %output{} = llvm.extractvalue %results[{}1] : {}\n", i,
                           outputs.size() > 1 ? fmt::format("{}, ", i) : "", result);
      send(fmt::format("%output{}", i), outputs[i].storage_bytes());
    }
  }

  std::map<int64_t, std::string> numbers_;
  std::vector<std::string> arguments_;
  std::vector<std::string> types_;
  std::string body_;
};

}  // namespace

Ends::Ends(const tosa::Graph& graph) {
  for (const tosa::ValueId id : graph.inputs) inputs.push_back(graph.type(id));
  for (const tosa::ValueId id : graph.outputs) outputs.push_back(graph.type(id));
}

std::string with_harness(std::string lowered, const Ends& ends) {
  constexpr std::string_view kAllocator = "llvm.func @malloc(i64) -> !llvm.ptr";
  if (const size_t at = lowered.find(kAllocator); at != std::string::npos) {
    lowered.replace(at, kAllocator.size(), R"(llvm.func internal @malloc(%size: i64) -> !llvm.ptr {
  %one = llvm.mlir.constant(1 : i64) : i64
  %poison = llvm.mlir.constant(165 : i8) : i8
  %buffer = llvm.call @calloc(%size, %one) : (i64, i64) -> !llvm.ptr
  "llvm.intr.memset"(%buffer, %poison, %size) <{isVolatile = false}> : (!llvm.ptr, i8, i64) -> ()
  llvm.return %buffer : !llvm.ptr
})");
  }
  return lowered + HarnessPrinter().print(ends);
}

Bytes request_for(std::span<const tosa::Tensor> inputs) {
  Bytes request(kInputAlignment - kLengthBytes);
  for (const tosa::Tensor& input : inputs) {
    // LLVM takes the spare bits of an int4's byte to be zeros.
    const uint8_t mask = input.dtype() == tosa::DType::kInt4 ? 0x0F : 0xFF;
    for (const uint8_t byte : input.bytes()) request.push_back(byte & mask);
    request.resize(round_up(std::ssize(request) + kLengthBytes, kInputAlignment) - kLengthBytes);
  }
  return request;
}

tosa::Tensor tensor_in_memory(const tosa::TensorType& type, ByteView bytes) {
  const int size = storage_size(type.dtype);
  tosa::TensorBuffer buffer(type);
  for (int64_t i = 0; i < buffer.size(); ++i) {
    buffer.set(i, element_of_bits(type.dtype, load_le(&bytes[i * size], size)));
  }
  return std::move(buffer).finish();
}

std::optional<std::vector<tosa::Tensor>> outputs_in(ByteView answer, std::span<const tosa::TensorType> types) {
  std::vector<tosa::Tensor> outputs;
  for (const tosa::TensorType& type : types) {
    if (std::ssize(answer) < type.storage_bytes()) return std::nullopt;
    outputs.push_back(tensor_in_memory(type, answer));
    answer = answer.subspan(type.storage_bytes());
  }
  return answer.empty() ? std::optional(std::move(outputs)) : std::nullopt;
}

}  // namespace tosafuzz::targets::mlir
