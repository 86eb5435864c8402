// Each libFuzzer entry point on its seeds in corpora/libfuzzer, and on damaged copies of them. Under the sanitizers
// this is a short, repeatable fuzzing run.

#include "fuzz/parsers.h"

#include "formats/file.h"
#include "formats/noise.h"
#include "testing/testing.h"

namespace tosafuzz::test {
namespace {

std::vector<Bytes> seeds_of(const std::string& name) {
  std::vector<std::filesystem::path> files{
      std::filesystem::directory_iterator(source_folder() / "corpora/libfuzzer" / name), {}};
  std::ranges::sort(files);
  std::vector<Bytes> seeds(files.size());
  std::ranges::transform(files, seeds.begin(), [](const auto& file) { return formats::read_file(file); });
  return seeds;
}

/// How many of some damaged copies `feed` says no to.
int refusals(bool (*feed)(ByteView), const Bytes& seed, size_t copies) {
  formats::Noise noise(seed.size());
  int refused = 0;
  for (size_t round = 0; round < copies; ++round) {
    Bytes copy = seed;
    if (round % 4 == 0) {
      copy = Bytes(seed.begin(), seed.begin() + static_cast<int64_t>(noise.below(seed.size())));
    } else {
      const uint64_t at = noise.below(copy.size());
      copy[at] = round % 2 == 0 ? noise.below(256) : copy[at] ^ (1 << noise.below(8));
    }
    refused += feed(copy) ? 0 : 1;
  }
  return refused;
}

void damage(const std::string& name, bool (*feed)(ByteView), size_t copies = 1500) {
  const std::vector<Bytes> seeds = seeds_of(name);
  int refused = 0;
  for (const Bytes& seed : seeds) {
    EXPECT_TRUE(feed(seed));
    refused += refusals(feed, seed, copies / seeds.size());
  }
  EXPECT_GT(refused, copies * 2 / 15);
}

TEST(Parsers, Tosa) { damage("tosa", fuzz::feed_tosa); }
TEST(Parsers, Text) { damage("text", fuzz::feed_text); }
TEST(Parsers, Mlir) { damage("mlir", fuzz::feed_mlir); }
TEST(Parsers, Npy) { damage("npy", fuzz::feed_npy); }
TEST(Parsers, Tensor) { damage("tensor", fuzz::feed_tensor); }
TEST(Parsers, Description) { damage("description", fuzz::feed_description); }
TEST(Parsers, Finding) { damage("finding", fuzz::feed_finding); }
TEST(Parsers, Summary) { damage("summary", fuzz::feed_summary); }
TEST(Parsers, Bench) { damage("bench", fuzz::feed_bench); }
TEST(Parsers, Dashboard) { damage("dashboard", fuzz::feed_dashboard, 200); }
TEST(Parsers, History) { damage("history", fuzz::feed_history, 500); }
TEST(Parsers, Checkpoint) { damage("checkpoint", fuzz::feed_checkpoint, 500); }
TEST(Parsers, Pickle) { damage("pickle", fuzz::feed_pickle); }
TEST(Parsers, System) { damage("system", fuzz::feed_system); }
TEST(Parsers, Limits) { damage("limits", fuzz::feed_limits); }
TEST(Parsers, Settings) { damage("settings", fuzz::feed_settings); }
TEST(Parsers, Declaration) { damage("declaration", fuzz::feed_declaration); }
TEST(Parsers, Tflite) { damage("tflite", fuzz::feed_tflite); }
TEST(Parsers, Network) { damage("network", fuzz::feed_network); }
TEST(Parsers, Npz) { damage("npz", fuzz::feed_npz); }
TEST(Parsers, Pte) { damage("pte", fuzz::feed_pte); }
TEST(Parsers, CArray) { damage("c_array", fuzz::feed_c_array); }
TEST(Parsers, Labels) { damage("labels", fuzz::feed_labels); }
TEST(Parsers, CrashReport) { damage("crash_report", fuzz::feed_crash_report); }
TEST(Parsers, Flexbuffer) { damage("flexbuffer", fuzz::feed_flexbuffer); }
TEST(Parsers, Samples) { damage("samples", fuzz::feed_samples, 500); }
TEST(Parsers, Commands) { damage("commands", fuzz::feed_commands); }
TEST(Parsers, Weights) { damage("weights", fuzz::feed_weights); }
TEST(Parsers, FastWeights) { damage("fast_weights", fuzz::feed_fast_weights); }

TEST(Pipeline, AnyChoicesGiveACaseThatPassesAndMostAreSimulated) {
  const std::vector<Bytes> seeds = seeds_of("pipeline");
  int unsimulated = 0;
  for (const Bytes& seed : seeds) {
    unsimulated += (fuzz::feed_pipeline(seed) ? 0 : 1) + refusals(fuzz::feed_pipeline, seed, 19);
  }
  EXPECT_LT(unsimulated, 10 * std::ssize(seeds));
}

}  // namespace
}  // namespace tosafuzz::test
