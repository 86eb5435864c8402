// The data converters and the reader beside Arm's serializer, from memory to memory.

#include "tosa/serializer/serializer.h"

#include <benchmark/benchmark.h>

#include "bench/comparisons/comparisons.h"
#include "bench/graphs.h"
#include "bench/models.h"
#include "bench/peers/server.h"
#include "tosa/serializer/converters.h"

namespace tosafuzz::bench {
namespace {

constexpr const char* kBesideSerializer = "times as fast as Arm's serializer";
constexpr int64_t kConvertedValues = 1 << 20;

/// Random values of one type, in both forms.
struct Converted {
  explicit Converted(tosa::DType dtype) {
    formats::Noise noise(1);
    tensor = random_tensor({dtype, {kConvertedValues}}, noise);
    bytes = pack(tensor);
  }

  std::vector<Bytes> by_arm(Server& arm, std::string_view command) const {
    return arm.prepare(command, {as_bytes(name_of(tensor.dtype())), as_bytes(std::to_string(tensor.size())), bytes});
  }

  tosa::Tensor tensor;
  Bytes bytes;
};

/// The goal is so many times Arm's speed, or 80% of memcpy's on the packed bytes if that is less.
void race_converter(Round& round, const std::string& name, const Converted& values, const std::function<void()>& ours,
                    Server& arm, double goal) {
  Bytes room = values.bytes;
  const auto copy = [&] { benchmark::DoNotOptimize(std::memcpy(room.data(), values.bytes.data(), room.size())); };
  const auto seconds = round.race(name, {static_cast<double>(room.size()), "byte"}, in_this_process(ours),
                                  {{"arm", arm.contender()}, {"memcpy", in_this_process(copy)}});
  round.add_comparison(name, seconds[1] / seconds[0], kBesideSerializer,
                       {.at_least = std::min(goal, 0.8 * seconds[1] / seconds[2])});
}

void pack_beside_arm(Round& round, const std::string& name, const Converted& values, Server& arm) {
  if (values.by_arm(arm, "pack").at(0) != values.bytes) fail(kWrongResult, "Arm's serializer packs other bytes");
  Bytes room = values.bytes;
  race_converter(round, name, values, [&] { pack(values.tensor, room.data()); }, arm, 10);
}

/// Ours is made to copy, although the reader mostly leaves a constant where it is in the file.
void unpack_beside_arm(Round& round, const std::string& name, const Converted& values, Server& arm) {
  expect_outputs("Arm's serializer", values.by_arm(arm, "unpack"), {values.tensor});
  const auto ours = [&] { return unpack(values.tensor.type(), values.bytes); };
  expect_outputs({ours()}, {values.tensor});
  race_converter(round, name, values, ours, arm, 2);
}

/// Ours includes a copy of the file, which the graph keeps.
void load_beside_arm(Round& round, const std::string& name, Server& arm) {
  const Model model = read_model(round.plan, kMobileNet);
  const auto ours = [&] { return tosa::deserialize(model.file); };
  const tosa::Graph graph = ours();
  const auto is_constant = [](const tosa::Value& value) { return value.constant.has_value(); };
  const std::string operators = std::to_string(graph.nodes.size() + std::ranges::count_if(graph.values, is_constant));
  if (as_text(arm.prepare("load", {model.file}).at(0)) != operators) {
    fail(kWrongResult, "Arm's serializer does not find our {} operators and constants", operators);
  }
  const auto seconds = round.race(name, {static_cast<double>(model.file.size()), "byte"}, in_this_process(ours),
                                  {{"arm", arm.contender()}});
  round.add_comparison(name, seconds[1] / seconds[0], kBesideSerializer, {.at_least = 5});
}

}  // namespace

void compare_serializers(Round& round) {
  Server arm = Server::arm(round);
  round.measure("serializer/load_mobilenet", [&] { load_beside_arm(round, "serializer/load_mobilenet", arm); });
  for (const auto& row : {std::make_pair("pack", pack_beside_arm), std::make_pair("unpack", unpack_beside_arm)}) {
    for (const tosa::DType dtype : kStoredTypes) {
      const std::string name = fmt::format("serializer/{}/{}", row.first, name_of(dtype));
      round.measure(name, [&] { row.second(round, name, Converted(dtype), arm); });
    }
  }
}

}  // namespace tosafuzz::bench
