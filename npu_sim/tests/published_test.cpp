#include "formats/file.h"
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
  return npu_sim::read_compiled_tflite(formats::read_file(folder / "model_vela.tflite"));
}

std::vector<Bytes> simulate(const npu_sim::CompiledModel& model, const std::vector<Bytes>& inputs,
                            const npu_sim::Options& options) {
  return value_or_throw(run_model(model, std::vector<ByteView>(inputs.begin(), inputs.end()), options));
}

void expect_published_outputs(const npu_sim::Options& options) {
  int count = 0;
  for (const fs::path& folder : folders_in(data_folder() / "ethosu")) {
    if (folder.filename().string().contains("u85") || !formats::path_exists(folder / "input0.bin")) continue;
    EXPECT_EQ(simulate(load(folder), numbered_files(folder, "input"), options), numbered_files(folder, "expected"))
        << folder;
    ++count;
  }
  EXPECT_EQ(count, 26);
}

TEST_F(Published, ModelsOnTheVectorPath) { expect_published_outputs({.path = Path::kVector, .noise_seed = 1}); }
TEST_F(Published, ModelsOnThePlainPath) { expect_published_outputs({.path = Path::kPlain, .noise_seed = 2}); }

TEST_F(Published, TheRawStream) {
  const fs::path folder = data_folder() / "ethosu/arm_raw_conv_u55_128";
  npu_sim::Memory memory = npu_sim::empty_memory();
  const std::vector<Bytes> regions = numbered_files(folder, "region");
  for (int index = 0; index < std::ssize(regions); ++index) {
    memory[index] = {npu_sim::region_name(index), regions[index]};
  }
  const Bytes payload = formats::read_file(folder / "payload.bin");
  value_or_throw(run_commands(npu_sim::npu_named("ethos-u55-128"), npu_sim::parse_payload(payload).commands, memory));
  EXPECT_TRUE(std::ranges::equal(memory[1].read(1024, 128), formats::read_file(folder / "expected0.bin")));
}

// These have no published vector, but use cascades, tiles and upscaling, and each pair was built from one network.
TEST_F(Published, TwoBuildsOfOneNetworkAgree) {
  for (const auto& [a, b] : {std::pair("pair_yolo_fastest_face_u55_256", "pair_yolo_fastest_face_u65_256"),
                             std::pair("pair_person_detect_u55_256", "pair_person_detect_u55_64")}) {
    const npu_sim::CompiledModel first = load(data_folder() / "ethosu" / a);
    const npu_sim::Region noise = npu_sim::Region::of_noise("input", first.inputs.at(0).bytes(), 3);
    const std::vector<Bytes> inputs{Bytes(noise.contents().begin(), noise.contents().end())};
    EXPECT_EQ(simulate(first, inputs, {.noise_seed = 1}),
              simulate(load(data_folder() / "ethosu" / b), inputs, {.noise_seed = 2}))
        << a;
  }
}

TEST_F(Published, AU85StreamIsRefusedByName) {
  const fs::path folder = data_folder() / "ethosu/arm_cnn_small_u85_256";
  EXPECT_FAILS(kUnsupported, "not modelled: the Ethos-U85",
               simulate(load(folder), numbered_files(folder, "input"), {}));
}

}  // namespace
}  // namespace tosafuzz::test
