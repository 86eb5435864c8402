// Each parser on damaged copies of a good file. Under the sanitizers this is a short, repeatable fuzzing run. With
// TOSAFUZZ_SEEDS=DIR the good files are also written to DIR/<parser>/, for libFuzzer to start from.

#include "fuzz/parsers.h"

#include <zip.h>

#include <deque>

#include "compiler/ethosu/compiler.h"
#include "formats/file.h"
#include "formats/npy.h"
#include "generators/generator.h"
#include "npu_sim/isa/codes.h"
#include "npu_sim/isa/payload.h"
#include "npu_sim/isa/weight_codec.h"
#include "testing/testing.h"
#include "tosa/serializer/serializer.h"
#include "tosa/text.h"

namespace tosafuzz::test {
namespace {

Bytes bytes_of(std::string_view text) { return {text.begin(), text.end()}; }

void damage(const std::string& parser, bool (*feed)(ByteView), const std::vector<Bytes>& samples) {
  formats::Noise noise(1);
  int refused = 0;
  for (size_t index = 0; index < samples.size(); ++index) {
    const Bytes& sample = samples[index];
    ASSERT_TRUE(feed(sample));
    if (const char* seeds = std::getenv("TOSAFUZZ_SEEDS")) {
      formats::write_file(std::filesystem::path(seeds) / parser / std::to_string(index), sample);
    }
    for (size_t round = 0; round < 1500 / samples.size(); ++round) {
      Bytes copy = sample;
      if (round % 4 == 0) {
        copy = Bytes(sample.begin(), sample.begin() + static_cast<int64_t>(noise.below(sample.size())));
      } else {
        const uint64_t at = noise.below(copy.size());
        copy[at] = round % 2 == 0 ? noise.below(256) : copy[at] ^ (1 << noise.below(8));
      }
      refused += feed(copy) ? 0 : 1;
    }
  }
  EXPECT_GT(refused, 200);
}

/// Small generated graphs that together have every operator.
template <class Write>
std::vector<Bytes> graphs(const Write& write) {
  std::vector<Bytes> files;
  for (const tosa::OpInfo& op : tosa::all_operators()) {
    if (op.rows.empty() || op.family == tosa::Family::kConstant) continue;
    for (uint64_t seed = 0;; ++seed) {
      generators::SeededChoices choices(seed);
      const tosa::Graph graph = generate(choices, generators::only_operators(std::array{op.op})).graph;
      if (tosa::serialize(graph).size() > 2000) continue;
      files.push_back(write(graph));
      break;
    }
  }
  return files;
}

npu_sim::CompiledModel compiled() {
  const tosa::Graph graph = tosa::parse_graph(R"(input %x: i8[1,3,3,2]
      %c: i32[1,3,3,2] = CONV2D(%x, i8[2,1,1,2]=[1,-2,3,4], i32[1]=5, i8[1]=1, i8[1]=0) {pad=[0,0,0,0], stride=[1,1], dilation=[1,1], acc_type=i32}
      %s: i32[1,3,3,2] = SUB(%c, i32[1,1,1,2]=[1,2])
      %r: i8[1,3,3,2] = RESCALE(%s, i16[1]=9, i8[1]=5, i32[1]=0, i8[1]=0) {rounding_mode=SINGLE_ROUND}
      %t: i8[1,3,3,2] = TABLE(%r, i8[256]=3)
      %y: i8[1,3,2,2] = AVG_POOL2D(%t, i8[1]=0, i8[1]=0) {kernel=[2,2], stride=[1,1], pad=[1,0,0,0], acc_type=i32}   output(%y))");
  return value_or_throw(compiler::compile(graph, npu_sim::npu_named("ethos-u65-512")));
}

/// One operation of each kind, on registers that all hold something harmless.
Bytes u85_payload() {
  using npu_sim::Code;
  Bytes commands;
  for (const int first : {0x100, int{npu_sim::kHasData}}) {
    for (auto code = static_cast<uint16_t>(first); code < first + 0x100; ++code) {
      if (!name_of(Code{code}, npu_sim::Product::kU85).empty()) append_command(commands, npu_sim::Command{code});
    }
  }
  const auto add = [&](Code code, uint16_t parameter) {
    append_command(commands, npu_sim::Command{static_cast<uint16_t>(code), parameter});
  };
  for (const Code code : {Code::kIfmRegion, Code::kIfm2Region, Code::kOfmRegion}) add(code, 1);
  add(Code::kOfmPrecision, 0x100);
  for (const Code code : {Code::kPool, Code::kElementwise, Code::kResize, Code::kDmaStart}) add(code, 0);
  add(Code::kConv, 1);
  add(Code::kStop, 0);
  return write_payload(npu_sim::npu_named("ethos-u85-256"), commands);
}

/// As numpy.savez would write it, for one input and one output.
Bytes raw_model(ByteView payload) {
  const TempFolder folder;
  std::deque<Bytes> members;
  zip_t* archive = zip_open((folder / "raw.npz").c_str(), ZIP_CREATE, nullptr);
  const auto add = [&](const std::string& name, formats::NumberType type, ByteView data) {
    const Bytes& member = members.emplace_back(write_npy(type, {std::ssize(data) / type.size}, data));
    zip_file_add(archive, (name + ".npy").c_str(), zip_source_buffer(archive, member.data(), member.size(), 0), 0);
  };
  add("cmd_data", {'u', 1}, payload);
  add("weight_data", {'u', 1}, Bytes(1));
  for (const char* name : {"weight_region", "scratch_fast_region", "scratch_fast_size"}) add(name, {'i', 1}, Bytes{0});
  for (const char* name : {"scratch_region", "scratch_size"}) add(name, {'i', 1}, Bytes{1});
  for (const char* name : {"shape", "elem_size", "region", "offset"}) {
    for (const char* role : {"input", "output"}) add(fmt::format("{}_{}", role, name), {'i', 1}, Bytes{1});
  }
  zip_close(archive);
  return formats::read_file(folder / "raw.npz");
}

TEST(Parsers, Tosa) { damage("tosa", fuzz::feed_tosa, graphs(tosa::serialize)); }

TEST(Parsers, Text) {
  damage("text", fuzz::feed_text, graphs([](const tosa::Graph& graph) { return bytes_of(print_graph(graph)); }));
}

TEST(Parsers, Npy) { damage("npy", fuzz::feed_npy, {formats::write_npy({'i', 4}, {2, 3}, Bytes(24, 1))}); }

TEST(Parsers, Description) {
  damage(
      "description", fuzz::feed_description,
      {bytes_of(
          R"({"tosa_file": "a", "ifm_name": ["x"], "ifm_file": ["x.npy"], "ofm_name": ["y"], "expected_failure": true})")});
}

TEST(Parsers, Finding) {
  damage("finding", fuzz::feed_finding, {bytes_of(R"({"format": 1, "name": "n", "target": "vela", "kind": "crash",
      "key": {"family": "u55", "operators": ["add"], "traits": [], "ending": ""},
      "npus": ["ethos-u55-32"], "releases": {"5.1": "agreed"}, "variants": [{"name": "v", "kind": "hazard"}], "triggers":
      [{"parts": [{"operator": "ABS"}, {"operator": "ADD", "traits": ["int32"], "reads": [0], "shares": [0]}]}]})")});
}

TEST(Parsers, Tflite) { damage("tflite", fuzz::feed_tflite, {write_compiled_tflite(compiled())}); }

TEST(Parsers, Commands) {
  npu_sim::CompiledModel model = compiled();
  model.payload.insert(model.payload.end(), model.constants.begin(), model.constants.end());
  damage("commands", fuzz::feed_commands, {model.payload, u85_payload()});
}

TEST(Parsers, Npz) { damage("npz", fuzz::feed_npz, {raw_model(compiled().payload)}); }

TEST(Parsers, FastWeights) { damage("fast_weights", fuzz::feed_fast_weights, {Bytes(40, 0xA4), Bytes(40, 0x81)}); }

TEST(Parsers, Weights) {
  damage("weights", fuzz::feed_weights,
         {npu_sim::encode_weights(std::vector<int16_t>{1, -255, 0, 0, 7, 99, -3, 4, 0, 12})});
}

}  // namespace
}  // namespace tosafuzz::test
