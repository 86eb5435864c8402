// The data converters, the file formats and the weight codec, from memory to memory. They count the stored bytes.

#include "bench/graphs.h"
#include "bench/models.h"
#include "bench/suites/suites.h"
#include "formats/file.h"
#include "formats/npy.h"
#include "npu_sim/isa/weight_codec.h"
#include "tosa/case.h"
#include "tosa/serializer/converters.h"
#include "tosa/text.h"
#include "tosa/verifier.h"

namespace tosafuzz::bench {
namespace {

Amount bytes_in(ByteView stored) { return {static_cast<double>(stored.size()), "byte"}; }

/// A format, with a benchmark for each direction. `same` checks that a value comes back.
template <class Value>
struct Codec {
  std::function<Value()> example;
  std::function<Bytes(const Value&)> write;
  std::function<Value(const Bytes&)> read;
  std::function<bool(const Value&, const Value&)> same = std::equal_to();

  void add_to(std::vector<Benchmark>& list, const std::string& writing, const std::string& reading) const {
    list.push_back({writing, [*this]() -> Workload {
                      const Value value = example();
                      const Bytes stored = checked(value);
                      return {bytes_in(stored), [*this, value] { write(value); }, {{"bytes", std::ssize(stored)}}};
                    }});
    list.push_back({reading, [*this]() -> Workload {
                      const Bytes stored = checked(example());
                      return {bytes_in(stored), [*this, stored] { read(stored); }};
                    }});
  }

  Bytes checked(const Value& value) const {
    Bytes stored = write(value);
    if (!same(read(stored), value)) fail(kWrongResult, "what was written reads as something else");
    return stored;
  }
};

/// Small enough for the cache, so that this times the converter and not the memory.
tosa::Tensor cached_tensor(tosa::DType dtype) {
  formats::Noise noise(1);
  return random_tensor({dtype, {1 << 14}}, noise);
}

void add_converters(std::vector<Benchmark>& list) {
  for (const tosa::DType dtype : kStoredTypes) {
    list.push_back({fmt::format("converters/pack/{}", name_of(dtype)), [dtype]() -> Workload {
                      const tosa::Tensor tensor = cached_tensor(dtype);
                      Bytes room = pack(tensor);
                      return {bytes_in(room), [tensor, room]() mutable { pack(tensor, room.data()); }};
                    }});
    list.push_back({fmt::format("converters/unpack/{}", name_of(dtype)), [dtype]() -> Workload {
                      const tosa::Tensor tensor = cached_tensor(dtype);
                      const Bytes stored = pack(tensor);
                      expect_outputs({unpack(tensor.type(), stored)}, {tensor});
                      return {bytes_in(stored), [type = tensor.type(), stored] { unpack(type, stored); }};
                    }});
  }
}

/// 100 operators. Every value has a name, as after reading any file.
tosa::Graph stored_graph() { return tosa::deserialize(tosa::serialize(layered_example(25, 16, 16).graph)); }

void add_graph_files(std::vector<Benchmark>& list) {
  Codec<tosa::Graph>{stored_graph, tosa::serialize, tosa::deserialize, tosa::same_graph}.add_to(
      list, "files/write_tosa", "files/read_tosa");
  const auto print = [](const tosa::Graph& graph) {
    const std::string text = tosa::print_graph(graph);
    return Bytes(text.begin(), text.end());
  };
  const auto parse = [](const Bytes& text) { return tosa::parse_graph(as_text(text)); };
  Codec<tosa::Graph>{stored_graph, print, parse, tosa::same_graph}.add_to(list, "files/write_text", "files/read_text");
  list.push_back({"files/verify", []() -> Workload {
                    const tosa::Graph graph = stored_graph();
                    return {{static_cast<double>(graph.nodes.size()), "operator"},
                            [graph] { value_or_throw(tosa::verify(graph)); }};
                  }});
}

void add_arrays(std::vector<Benchmark>& list) {
  const auto example = [] {
    formats::Array array{{'i', 4}, {256, 256}, Bytes(256 * 256 * 4)};
    formats::Noise(1).fill(array.data);
    return array;
  };
  const auto write = [](const formats::Array& array) { return write_npy(array.type, array.shape, array.data); };
  const auto same = [](const formats::Array& a, const formats::Array& b) { return a.data == b.data; };
  Codec<formats::Array>{example, write, formats::parse_npy, same}.add_to(list, "files/write_npy", "files/read_npy");
}

/// The one benchmark that goes through the file system.
Workload case_loading() {
  const auto folder = std::make_shared<formats::TemporaryFolder>();
  const Example example = layered_example(25, 16, 16);
  save_case(folder->path(), example.graph, example.inputs, {});
  if (!same_graph(tosa::load_case(folder->path()).graph, stored_graph())) fail(kWrongResult, "it is another graph");
  return {{1, "case"}, [folder] { tosa::load_case(folder->path()); }};
}

void add_weights(std::vector<Benchmark>& list) {
  using Weights = std::vector<int16_t>;
  constexpr size_t kCount = 1 << 16;
  const auto example = [] {
    formats::Noise noise(1);
    Weights weights(kCount);
    for (int16_t& weight : weights) weight = static_cast<int16_t>(static_cast<int64_t>(noise.below(255)) - 127);
    return weights;
  };
  const auto decode = [](const Bytes& stream) { return npu_sim::decode_weights(stream, kCount); };
  Codec<Weights>{example, npu_sim::encode_weights, decode}.add_to(list, "weights/encode", "weights/decode");
}

}  // namespace

void add_file_benchmarks(std::vector<Benchmark>& list) {
  add_converters(list);
  add_graph_files(list);
  add_arrays(list);
  list.push_back({"files/load_case", case_loading});
  add_weights(list);
}

}  // namespace tosafuzz::bench
