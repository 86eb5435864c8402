// 10,000 damaged copies of our own files, through the commands that read and run them. Each must end in an answer or an
// orderly error, within a cap on time and memory. TOSAFUZZ_DAMAGE_SEED draws other files and other damage.
// testing/peers/test_damage.py has others judge whether what is accepted is read rightly.

#include <sys/resource.h>
#include <sys/time.h>

#include <cstdlib>
#include <ctime>

#include "cli/arguments.h"
#include "cli/commands.h"
#include "formats/limits.h"
#include "formats/noise.h"
#include "targets/workers.h"
#include "testing/testing.h"

namespace tosafuzz::test {
namespace {

namespace fs = std::filesystem;

struct Caps {
  int seconds = 10;
  int64_t bytes = 2'000'000'000;
};

/// Runs `work` in a worker, which ends if that is past the time. The system caps a worker's memory too, except under
/// AddressSanitizer; so this also looks at the most that it has held.
std::string within(const Caps& caps, const std::function<std::string()>& work) {
  // Processor time, which a busy machine does not stretch.
  const itimerval timer{.it_value = {.tv_sec = caps.seconds}};
  setitimer(ITIMER_PROF, &timer, nullptr);
  std::string answer = work();
  rusage used{};
  getrusage(RUSAGE_SELF, &used);
  if (used.ru_maxrss * 1024 <= caps.bytes) return answer;
  targets::retire_worker();
  return fmt::format("it took {} kB", used.ru_maxrss);
}

/// The time is for one that waits, and so uses no processor.
targets::WorkerLimits worker_limits(const Caps& caps) {
  return {.time_per_task = std::chrono::seconds(10 * caps.seconds), .memory = caps.bytes};
}

uint64_t damage_seed() {
  const char* text = std::getenv("TOSAFUZZ_DAMAGE_SEED");
  return text != nullptr ? cli::parse_number("TOSAFUZZ_DAMAGE_SEED", text) : 0;
}

/// A damaged size can describe a legal model that is merely large, and the usual limits allow one twice the cap on
/// memory. These keep such a one within the caps under the sanitizers. Setting TOSAFUZZ_LIMITS leaves them out.
std::string_view limits_for_caps() {
  return std::getenv("TOSAFUZZ_LIMITS") != nullptr ? "" : "tensor=16M,region=16M,memory=64M";
}

/// The kinds of damage that keep the size.
void overwrite(std::span<uint8_t> bytes, formats::Noise& noise) {
  constexpr std::array<uint32_t, 10> kWords{0, 1, 2, 64, 0xFFFF, 0x100000, 0x40000000, 0x7FFFFFFF, 0x80000000, ~0U};
  constexpr std::string_view kCharacters = "0123456789-,:\"'()[]{} <>|";
  const size_t at = noise.below(bytes.size());
  const std::span<uint8_t> run = bytes.subspan(at, std::min<size_t>(1 + noise.below(32), bytes.size() - at));
  switch (noise.below(8)) {
    case 0: noise.fill(run); break;
    case 1: std::ranges::fill(run, 0); break;
    case 2: bytes[at] = noise.below(256); break;
    case 3: bytes[at] = kCharacters[noise.below(kCharacters.size())]; break;
    case 4: bytes[at] += noise.below(2) == 0 ? 1 : -1; break;
    case 5: store(&bytes[4 * noise.below(bytes.size() / 4)], kWords.at(noise.below(kWords.size()))); break;
    default: bytes[at] ^= 1 << noise.below(8); break;
  }
}

uint32_t zip_checksum(ByteView bytes) {
  uint32_t sum = ~0U;
  for (const uint8_t byte : bytes) {
    sum ^= byte;
    for (int bit = 0; bit < 8; ++bit) sum = (sum >> 1) ^ ((sum & 1) * 0xEDB88320);
  }
  return ~sum;
}

std::vector<size_t> places_of(std::string_view mark, ByteView file) {
  std::vector<size_t> places;
  for (size_t at = 0; (at = as_text(file).find(mark, at)) != std::string_view::npos; ++at) places.push_back(at);
  return places;
}

/// Damages one member of an uncompressed archive and mends its checksum, which would otherwise hide the reader behind
/// it.
void overwrite_member(Bytes& archive, formats::Noise& noise) {
  const std::vector<size_t> headers = places_of("PK\3\4", archive);
  const std::vector<size_t> entries = places_of("PK\1\2", archive);
  // The first holds the commands.
  const size_t k = noise.below(2) == 0 ? 0 : noise.below(headers.size());
  const std::span member(&archive[places_of("\x93NUMPY", archive).at(k)], load<uint32_t>(&archive[entries.at(k) + 20]));
  constexpr size_t kHeaderBytes = 128;
  overwrite(noise.below(4) == 0 || member.size() < kHeaderBytes + 4 ? member : member.subspan(kHeaderBytes), noise);
  store(&archive[headers[k] + 14], zip_checksum(member));
  store(&archive[entries[k] + 16], zip_checksum(member));
}

struct DamagedCopy {
  Bytes bytes;
  bool is_cut_short = false;
};

DamagedCopy damaged_copy(const Bytes& original, formats::Noise& noise) {
  DamagedCopy copy{original};
  Bytes& bytes = copy.bytes;
  const auto at = bytes.begin() + static_cast<int64_t>(noise.below(bytes.size()));
  const int64_t length = std::min<int64_t>(1 + static_cast<int64_t>(noise.below(8)), bytes.end() - at);
  const uint64_t kind = noise.below(10);
  if (kind == 0) {
    // Half of them lose only a little.
    bytes.resize(noise.below(2) == 0 ? at - bytes.begin() : bytes.size() - length);
    copy.is_cut_short = true;
  } else if (kind == 1 && noise.below(2) == 0) {
    bytes.erase(at, at + length);
  } else if (kind == 1) {
    bytes.insert(at, length, noise.below(256));
  } else {
    const bool is_in_member = as_text(bytes).starts_with("PK\3\4") && kind % 2 == 0;
    while (bytes == original) is_in_member ? overwrite_member(bytes, noise) : overwrite(bytes, noise);
    for (uint64_t more = kind == 9 ? 1 + noise.below(8) : 0; more > 0; --more) overwrite(bytes, noise);
  }
  return copy;
}

class Damage : public ::testing::Test {
 protected:
  using Command = cli::Report (*)(const cli::Arguments&);

  struct Sample {
    fs::path file;
    fs::path argument;  // The file, or its case.
  };

  /// The smallest of some cases, so that the time goes to reading them and the damage to their structure.
  std::vector<fs::path> small_cases(const std::string& name, cli::Arguments arguments, size_t count) const {
    arguments.seed = std::to_string(damage_seed());
    arguments.cases = std::to_string(2 * count);
    arguments.max_operators = "4";
    arguments.out = folder_ / name;
    cli::gen_command(arguments);
    std::vector<fs::path> cases = folders_in(folder_ / name);
    std::ranges::stable_sort(cases, {}, [](const fs::path& each) {
      uintmax_t bytes = 0;
      for (const fs::directory_entry& entry : fs::directory_iterator(each)) bytes += entry.file_size();
      return bytes;
    });
    cases.resize(count);
    return cases;
  }

  void add_file(const fs::path& file) { samples_.push_back({file, file}); }

  void add_compiled_by_vela(const std::string& name) {
    fs::copy(source_folder() / "testing/compiled" / name, folder_ / name);
    add_file(folder_ / name);
  }

  /// Any exception but an Error ends the worker, and so counts as a crash.
  static cli::Report answer(Command command, const Sample& sample) {
    const Result<cli::Report> report = attempt([&] { return command({.path = sample.argument}); });
    return report ? *report : cli::report_of(report.error());
  }

  /// "accepted", "refused", or what is wrong.
  static std::string try_copy(Command command, const Sample& sample, const DamagedCopy& copy,
                              const cli::Report& whole) {
    // Some file systems wait for the disk before they put one file in the place of another.
    fs::remove(sample.file);
    formats::write_file(sample.file, copy.bytes);
    const cli::Report report = answer(command, sample);
    // It reads the same, but unlike the others goes on to use a graph that is not valid.
    const bool is_shown = sample.file == sample.argument && report.status != cli::ExitStatus::kBadInput;
    const cli::Report shown = is_shown ? answer(cli::show_command, sample) : cli::Report();

    for (const cli::Report* each : {&report, &shown}) {
      if (each->json.value("verdict", "") == "internal_error") return each->complaint;
    }
    if (copy.is_cut_short && report.status != cli::ExitStatus::kBadInput && report.text != whole.text) {
      return "it is cut short, and was read as something else: " + report.text + report.complaint;
    }
    return report.complaint.empty() && report.status <= cli::ExitStatus::kFinding ? "accepted" : "refused";
  }

  void expect_orderly(Command command, uint64_t copies) {
    std::vector<Bytes> originals;
    std::vector<cli::Report> reports;
    for (const Sample& sample : samples_) {
      originals.push_back(formats::read_file(sample.file));
      ASSERT_EQ(reports.emplace_back(answer(command, sample)).complaint, "") << sample.file;
    }
    const auto copy_of = [&](uint64_t number) {
      formats::Noise noise(formats::derive_seed(damage_seed(), number));
      return damaged_copy(originals[number % samples_.size()], noise);
    };
    const auto work = [&](uint64_t number) {
      const size_t k = number % samples_.size();
      return within(Caps(), [&] { return try_copy(command, samples_[k], copy_of(number), reports[k]); });
    };
    std::map<std::string, uint64_t> counts;
    const auto done = [&](uint64_t number, const targets::Reply& reply) {
      ++counts[reply.text];
      if (reply.text == "accepted" || reply.text == "refused") return;
      const fs::path kept = fs::absolute(fmt::format("damaged-{}-{}{}", damage_seed(), number,
                                                     samples_[number % samples_.size()].file.extension().string()));
      formats::write_file(kept, copy_of(number).bytes);
      ADD_FAILURE() << kept.string() << ": " << reply.text;
    };
    run_in_workers({[&](uint64_t number) { return number < copies; }, work, done}, 1, worker_limits(Caps()));
    fmt::print("{} accepted, {} refused\n", counts["accepted"], counts["refused"]);
    // Both the reader's checks and what comes after them were reached.
    EXPECT_GT(counts["accepted"], copies / 100);
    EXPECT_GT(counts["refused"], copies / 10);
  }

  formats::ScopedLimits limits_{limits_for_caps()};
  TempFolder folder_;
  std::vector<Sample> samples_;
};

TEST(DamageCaps, StopWhatRunsOnOrGrows) {
  const Caps caps{.seconds = 1, .bytes = 1'000'000'000};
  const auto outcome = [&](const std::function<std::string()>& work) {
    return run_in_fresh_worker([&] { return within(caps, work); }, worker_limits(caps)).text;
  };
  EXPECT_EQ(outcome([] { return "done"; }), "done");
  const auto spin = [] {
    while (std::clock() < 5 * CLOCKS_PER_SEC) continue;
    return "done";
  };
  EXPECT_THAT(outcome(spin), HasSubstr("SIGPROF"));
  // Any process holds more than this.
  const Caps tight{.bytes = 1'000'000};
  EXPECT_THAT(run_in_fresh_worker([&] { return within(tight, [] { return "done"; }); }, worker_limits(caps)).text,
              HasSubstr("it took"));
}

TEST_F(Damage, Tosa) {
  for (const std::string profile : {"int", "fp"}) {
    for (const fs::path& each : small_cases(profile, {.extensions = {"all"}, .profile = profile}, 10)) {
      add_file(each / "test.tosa");
      const fs::path old = each / "old.tosa";
      if (attempt([&] { cli::convert_command({.path = each, .to = "0.80", .out = old}); })) add_file(old);
    }
  }
  expect_orderly(cli::run_command, 3000);
}

TEST_F(Damage, Networks) {
  for (const fs::path& each : small_cases("networks", {.from = "tflite"}, 15)) add_file(each / "model.tflite");
  expect_orderly(cli::run_command, 1500);
}

TEST_F(Damage, CompiledModels) {
  for (const fs::path& each : small_cases("cases", {.ops = {"conv2d", "rescale", "max_pool2d", "add"}}, 6)) {
    const fs::path file = each / "compiled.tflite";
    if (!attempt([&] { cli::compile_command({.path = each, .out = file}); })) continue;
    // Inputs of noise can overflow an ADD.
    if (answer(cli::sim_command, {file, file}).complaint.empty()) add_file(file);
  }
  ASSERT_FALSE(samples_.empty());
  add_compiled_by_vela("mixed.tflite");
  add_compiled_by_vela("u85.tflite");
  expect_orderly(cli::sim_command, 1500);
}

TEST_F(Damage, Archives) {
  add_compiled_by_vela("raw.npz");
  expect_orderly(cli::sim_command, 1000);
}

TEST_F(Damage, Arrays) {
  for (const std::string profile : {"int", "fp"}) {
    for (const fs::path& each : small_cases(profile, {.profile = profile}, 10)) {
      const bool is_input = samples_.size() % 3 != 0 && formats::path_exists(each / "input_0.npy");
      samples_.push_back({each / (is_input ? "input_0.npy" : "expected_0.npy"), each});
    }
  }
  expect_orderly(cli::run_command, 1500);
}

TEST_F(Damage, Descriptions) {
  for (const fs::path& each : small_cases("cases", {}, 10)) samples_.push_back({each / "desc.json", each});
  expect_orderly(cli::run_command, 1500);
}

}  // namespace
}  // namespace tosafuzz::test
