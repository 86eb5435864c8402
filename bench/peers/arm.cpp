// Arm's reference model and serializer as a server (see messages.h). It is a program of its own, since they abort on
// what they dislike and have another release of FlatBuffers.
//
//   run FILE INPUT... [FILE INPUT...]...   Loads and runs each graph, and gives all their outputs.
//   load FILE                              Gives the number of its operators.
//   pack TYPE COUNT BYTES                  Unpacks the values first, and gives them packed again.
//   unpack TYPE COUNT BYTES                Gives the values.

#include <model_runner.h>
#include <tosa_serialization_handler.h>

#include <cstdio>
#include <ctime>
#include <functional>

#include "bench/peers/messages.h"
#include "formats/allocator.h"

namespace tosafuzz::bench {
namespace {

using Handler = ::tosa::TosaSerializationHandler;
using Fields = std::span<const ByteView>;

void expect(bool is_well, std::string_view step) {
  if (!is_well) throw std::runtime_error(std::string(step) + " failed");
}

/// What "time" repeats. Its results are appended to `answer`, unless that is null.
using Work = std::function<void(Bytes* answer)>;

::tosa::TosaSerializationBasicBlock& load_graph(Handler& handler, ByteView file) {
  expect(handler.DeserializeFlatbufferBinary(file.data(), file.size()) == ::tosa::TOSA_OK, "loading");
  return *handler.GetMainRegion()->GetBlockByName("main");
}

template <class T>
Bytes memory_of(const std::vector<T>& values) {
  if constexpr (std::is_same_v<T, bool>) {
    return {values.begin(), values.end()};
  } else {
    const auto* start = reinterpret_cast<const uint8_t*>(values.data());
    return {start, start + values.size() * sizeof(T)};
  }
}

/// Calls `body.operator()<T>()`, where T is what the model takes and gives one element as.
template <class Body>
void with_element_type(const ::tosa::TosaSerializationTensor& tensor, const Body& body) {
  switch (tensor.GetDtype()) {
    case ::tosa::DType_BOOL: return body.template operator()<bool>();
    case ::tosa::DType_INT4:
    case ::tosa::DType_INT8: return body.template operator()<int8_t>();
    case ::tosa::DType_INT16: return body.template operator()<int16_t>();
    case ::tosa::DType_INT32: return body.template operator()<int32_t>();
    case ::tosa::DType_INT48: return body.template operator()<int64_t>();
    default:
      expect(tensor.GetDtype() == ::tosa::DType_FP32, "finding a type");
      return body.template operator()<float>();
  }
}

/// Gives the fields after this graph's.
Fields run_graph(Fields fields, Bytes* answer) {
  Handler handler;
  ::tosa::TosaSerializationBasicBlock& block = load_graph(handler, fields.front());
  TosaReference::IModelRunner runner;
  expect(runner.initialize(handler) == GraphStatus::TOSA_VALID, "initialize()");
  size_t next = 1;
  for (const std::string& name : block.GetInputs()) {
    expect(next < fields.size(), "finding an input");
    const ByteView input = fields[next++];
    with_element_type(*block.GetTensorByName(name), [&]<class T>() {
      const auto* start = reinterpret_cast<const T*>(input.data());
      std::vector<T> values(start, start + input.size() / sizeof(T));
      expect(runner.setInput(name, values) == 0, "setInput()");
    });
  }
  expect(runner.run() == GraphStatus::TOSA_VALID, "run()");
  for (const std::string& name : block.GetOutputs()) {
    with_element_type(*block.GetTensorByName(name), [&]<class T>() {
      const std::vector<T> values = runner.getOutput<T>(name);
      if (answer != nullptr) append_field(*answer, memory_of(values));
    });
  }
  return fields.subspan(next);
}

/// The vector that is written to is used again, so that it costs no allocation.
template <class Given, class Unpacked>
Work converter(bool packs, Fields arguments, ::tosa::tosa_err_t (*pack)(const std::vector<Given>&, Bytes&),
               ::tosa::tosa_err_t (*unpack)(const Bytes&, size_t, std::vector<Unpacked>&)) {
  const size_t count = std::stoul(std::string(as_text(arguments[1])));
  Bytes bytes(arguments[2].begin(), arguments[2].end());
  std::vector<Unpacked> values;
  expect(unpack(bytes, count, values) == ::tosa::TOSA_OK, "unpacking");
  if (packs) {
    return [=, given = std::vector<Given>(values.begin(), values.end())](Bytes* answer) mutable {
      bytes.clear();
      expect(pack(given, bytes) == ::tosa::TOSA_OK, "packing");
      if (answer != nullptr) append_field(*answer, bytes);
    };
  }
  return [=](Bytes* answer) mutable {
    values.clear();
    expect(unpack(bytes, count, values) == ::tosa::TOSA_OK, "unpacking");
    if (answer != nullptr) append_field(*answer, memory_of(values));
  };
}

Work converter(bool packs, Fields arguments) {
  expect(arguments.size() == 3, "finding the values");
  const auto with = [&](auto pack, auto unpack) { return converter(packs, arguments, pack, unpack); };
  const std::string_view type = as_text(arguments[0]);
  if (type == "bool") return with(Handler::ConvertBooltoU8, Handler::ConvertU8toBool);
  if (type == "i4") return with(Handler::ConvertI4toU8, Handler::ConvertU8toI4);
  if (type == "i8") return with(Handler::ConvertI8toU8, Handler::ConvertU8toI8);
  if (type == "i16") return with(Handler::ConvertI16toU8, Handler::ConvertU8toI16);
  if (type == "i32") return with(Handler::ConvertI32toU8, Handler::ConvertU8toI32);
  if (type == "i48") return with(Handler::ConvertI48toU8, Handler::ConvertU8toI48);
  if (type == "i64") return with(Handler::ConvertI64toU8, Handler::ConvertU8toI64);
  if (type == "fp32") return with(Handler::ConvertF32toU8, Handler::ConvertU8toF32);
  if (type == "fp16") return with(Handler::ConvertF16toU8, Handler::ConvertU8toF16);
  if (type == "bf16") return with(Handler::ConvertBF16toU8, Handler::ConvertU8toBF16);
  if (type == "fp8e4m3") return with(Handler::ConvertFP8E4M3toU8, Handler::ConvertU8toFP8E4M3);
  expect(type == "fp8e5m2", "finding a converter");
  return with(Handler::ConvertFP8E5M2toU8, Handler::ConvertU8toFP8E5M2);
}

Work work_for(std::string_view command, Fields arguments) {
  if (command == "version") return [](Bytes* answer) { append_field(*answer, as_bytes(TOSAFUZZ_TOSA_TOOLS_VERSION)); };
  if (command == "pack" || command == "unpack") return converter(command == "pack", arguments);
  expect(!arguments.empty(), "finding the file");
  if (command == "load") {
    return [arguments](Bytes* answer) {
      Handler handler;
      const size_t count = load_graph(handler, arguments[0]).GetOperators().size();
      if (answer != nullptr) append_field(*answer, as_bytes(std::to_string(count)));
    };
  }
  expect(command == "run", "finding the command");
  return [arguments](Bytes* answer) {
    for (Fields rest = arguments; !rest.empty();) rest = run_graph(rest, answer);
  };
}

class ArmServer {
 public:
  Bytes answer_to(ByteView request) {
    Bytes answer;
    append_field(answer, as_bytes("+"));
    const std::vector<ByteView> fields = fields_of(request);
    if (as_text(fields.at(0)) == "time") {
      append_field(answer, as_bytes(time(std::stoll(std::string(as_text(fields.at(1)))))));
      return answer;
    }
    // Copies, each aligned for any type.
    arguments_.clear();
    for (const ByteView field : Fields(fields).subspan(1)) arguments_.emplace_back(field.begin(), field.end());
    views_.assign(arguments_.begin(), arguments_.end());
    work_ = work_for(as_text(fields[0]), views_);
    work_(&answer);
    return answer;
  }

 private:
  std::string time(int64_t repeats) const {
    const auto now = [] {
      timespec time{};
      static_cast<void>(clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time));
      return time.tv_sec * 1000000000 + time.tv_nsec;
    };
    const int64_t start = now();
    for (int64_t i = 0; i < repeats; ++i) work_(nullptr);
    return std::to_string(now() - start) + "e-9";
  }

  std::vector<Bytes> arguments_;
  std::vector<ByteView> views_;
  Work work_;
};

void serve(std::FILE* answers) {
  ArmServer server;
  for (uint64_t size = 0; std::fread(&size, sizeof size, 1, stdin) == 1;) {
    Bytes request(size);
    if (std::fread(request.data(), 1, size, stdin) != size) return;
    Bytes answer;
    try {
      answer = server.answer_to(request);
    } catch (const std::exception& error) {
      append_field(answer, as_bytes("-"));
      append_field(answer, as_bytes(error.what()));
    }
    Bytes message;
    append_field(message, answer);
    if (std::fwrite(message.data(), message.size(), 1, answers) != 1 || std::fflush(answers) != 0) return;
  }
}

}  // namespace
}  // namespace tosafuzz::bench

int main() {
  tosafuzz::formats::keep_freed_memory();  // As tosafuzz does.
  unsetenv("PATH");                        // Or the model would start gdb when it aborts.
  std::FILE* answers = fdopen(0, "wb");
  if (answers == nullptr) return 2;
  try {
    tosafuzz::bench::serve(answers);
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 2;
  }
}
