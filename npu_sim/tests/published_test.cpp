#include "formats/file.h"
#include "npu_sim/containers/container.h"
#include "npu_sim/isa/codes.h"
#include "npu_sim/isa/payload.h"
#include "npu_sim/simulator.h"
#include "testing/testing.h"

namespace tosafuzz::test {
namespace {

namespace fs = std::filesystem;
using kernels::Path;
using Published = WithData;

std::vector<Bytes> numbered_files(const fs::path& folder, std::string_view stem) {
  std::vector<Bytes> files;
  for (fs::path path; formats::path_exists(path = folder / fmt::format("{}{}.bin", stem, files.size()));) {
    files.push_back(formats::read_file(path));
  }
  return files;
}

npu_sim::CompiledModel load(const fs::path& folder) {
  return npu_sim::read_executable(formats::read_file(folder / "model_vela.tflite")).npu_models.at(0);
}

void expect_clean(const npu_sim::Run& run) {
  if (run.error) ADD_FAILURE() << run.error->message();
  for (const npu_sim::Hazard& hazard : run.evidence.hazards) ADD_FAILURE() << hazard.message;
}

std::vector<Bytes> simulate(const npu_sim::CompiledModel& model, const std::vector<Bytes>& inputs,
                            const npu_sim::Options& options) {
  const npu_sim::Run run = run_model(model, std::vector<ByteView>(inputs.begin(), inputs.end()), options);
  expect_clean(run);
  return run.outputs;
}

void expect_published_outputs(const npu_sim::Options& options) {
  int count = 0;
  for (const fs::path& folder : folders_in(data_folder() / "ethosu")) {
    if (!formats::path_exists(folder / "input0.bin")) continue;
    EXPECT_EQ(simulate(load(folder), numbered_files(folder, "input"), options), numbered_files(folder, "expected"))
        << folder;
    ++count;
  }
  EXPECT_EQ(count, 29);
}

TEST_F(Published, ModelsOnTheVectorPath) { expect_published_outputs({.path = Path::kVector, .noise_seed = 1}); }
TEST_F(Published, ModelsOnThePlainPath) { expect_published_outputs({.path = Path::kPlain, .noise_seed = 2}); }

TEST_F(Published, TheRawStream) {
  const fs::path folder = data_folder() / "ethosu/arm_raw_conv_u55_128";
  npu_sim::Memory memory = npu_sim::empty_memory();
  const std::vector<Bytes> regions = numbered_files(folder, "region");
  for (int index = 0; index < std::ssize(regions); ++index) {
    memory[index] = {index, regions[index]};
  }
  const Bytes payload = formats::read_file(folder / "payload.bin");
  expect_clean(run_commands(npu_sim::npu_named("ethos-u55-128"), npu_sim::parse_payload(payload).commands, memory));
  EXPECT_TRUE(std::ranges::equal(memory[1].read(1024, 128), formats::read_file(folder / "expected0.bin")));
}

// These have no published vector, but use cascades, tiles and upscaling, and each pair was built from one network.
TEST_F(Published, TwoBuildsOfOneNetworkAgree) {
  for (const auto& [a, b] : {std::pair("pair_yolo_fastest_face_u55_256", "pair_yolo_fastest_face_u65_256"),
                             std::pair("pair_yolo_fastest_face_u55_256", "pair_yolo_fastest_face_u85_256"),
                             std::pair("pair_yolo_fastest_face_u85_256_2025", "pair_yolo_fastest_face_u85_256"),
                             std::pair("pair_person_detect_u55_256", "pair_person_detect_u55_64")}) {
    const npu_sim::CompiledModel first = load(data_folder() / "ethosu" / a);
    const npu_sim::Region noise = npu_sim::Region::of_noise(1, first.inputs.at(0).bytes(), 3);
    const std::vector<Bytes> inputs{Bytes(noise.contents().begin(), noise.contents().end())};
    EXPECT_EQ(simulate(first, inputs, {.noise_seed = 1}),
              simulate(load(data_folder() / "ethosu" / b), inputs, {.noise_seed = 2, .band_elements = 100}))
        << a;
  }
}

/// Changes each command that `change` takes, one at a time, and counts the runs that then break the rule.
int count_caught(const std::function<bool(npu_sim::Command&)>& change, npu_sim::Rule rule, const fs::path& folder) {
  npu_sim::CompiledModel model = load(folder);
  const Bytes original = model.payload;
  const npu_sim::Payload payload = npu_sim::parse_payload(original);
  const std::vector<npu_sim::Command> commands = npu_sim::decode_commands(payload.commands);
  const Bytes input(model.inputs.at(0).bytes());
  int caught = 0;
  for (npu_sim::Command command : commands) {
    if (!change(command)) continue;
    model.payload = original;
    store(&model.payload[payload.commands.data() - original.data() + command.offset],
          command.code | command.parameter << 16);
    const npu_sim::Run run = run_model(model, std::array{ByteView(input)});
    caught += std::ranges::count(run.evidence.hazards, rule, &npu_sim::Hazard::rule) > 0 ? 1 : 0;
  }
  return caught;
}

TEST_F(Published, LoosenedWaitsAndRaisedBlockdepsAreCaught) {
  using npu_sim::Code;
  using npu_sim::Rule;
  const auto loosen = [](Code code) {
    return [code](npu_sim::Command& command) { return Code{command.code} == code && ++command.parameter > 0; };
  };
  // The U85's KERNEL_WAIT has one bit for its count, which Vela has set already.
  const auto drop_kernel_wait = [](npu_sim::Command& command) {
    return Code{std::exchange(command.code, static_cast<uint16_t>(Code::kIrq))} == Code::kKernelWait;
  };
  for (const char* name :
       {"pair_kws_micronet_m_u55_128", "pair_kws_micronet_m_u65_256", "pair_kws_micronet_m_u85_256"}) {
    const fs::path folder = data_folder() / "ethosu" / name;
    EXPECT_GT(count_caught(loosen(Code::kDmaWait), Rule::kDmaWait, folder), 0) << name;
    EXPECT_GT(count_caught(drop_kernel_wait, Rule::kKernelWait, folder), 0) << name;
    EXPECT_GT(count_caught(loosen(Code::kBlockdep), Rule::kBlockdep, folder), 0) << name;
  }
}

}  // namespace
}  // namespace tosafuzz::test
