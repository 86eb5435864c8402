#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/report.h"
#include "fuzz/settings.h"
#include "targets/runtime/estimator.h"
#include "triage/judge.h"

namespace tosafuzz::cli {

/// The arguments of all commands, as they were typed. Each command reads those that it declares.
struct Arguments {
  /// How the command that repeats a finding calls this program.
  std::string program;
  bool json = false;
  std::string path;
  std::vector<std::string> paths;
  std::vector<std::string> inputs;
  std::vector<std::string> regions;
  std::vector<std::string> dumps;
  std::vector<std::string> targets;
  std::vector<std::string> ops;
  std::vector<std::string> extensions;
  std::vector<std::string> known;
  std::vector<std::string> models;
  std::vector<std::string> velas;
  std::vector<std::string> labels;
  std::string action = "list";
  std::string filter;
  std::string delegate;
  std::string seed = "0";
  std::string layout;
  std::string level = "8k";
  std::string fail_on = "probable";
  std::string feedback = "off";
  std::optional<std::string> rounding;
  std::optional<std::string> from;
  std::optional<std::string> profile;
  std::optional<std::string> to;
  std::optional<std::string> out;
  std::optional<std::string> npu;
  std::optional<std::string> compiled;
  std::optional<std::string> truth;  // The file of --labels.
  std::optional<std::string> cases;
  std::optional<std::string> time;
  std::optional<std::string> jobs;
  std::optional<std::string> max_operators;
  std::optional<std::string> merged_fail_on;
  std::optional<std::string> shard;
  std::optional<std::string> max_disk;
  std::optional<std::string> config;
  std::optional<std::string> against;
  std::optional<std::string> max_growth;
  std::optional<std::string> system;
  std::optional<std::string> memory;
  std::optional<std::string> rounds;
  std::optional<std::string> baseline;
  std::optional<std::string> stored;
  std::optional<std::string> data;
  std::optional<std::string> python;
  std::optional<std::string> history;
  std::optional<std::string> store;
  std::optional<std::string> status;
  std::optional<std::string> ticket;
  std::optional<std::string> note;
  std::optional<std::string> junit;
  std::optional<std::string> markdown;
  /// The options of `fuzz` that were given, on the command line or in a file.
  fuzz::Settings settings;
  bool resume = false;
  bool quick = false;
  bool trace = false;
  bool witnesses = false;
  bool brief = false;
  bool synthetic = false;
  bool invalid = false;
  bool reset = false;
  bool tensors = false;
  bool require_npu = false;
  bool no_sanitizers = false;
};

inline constexpr std::string_view kDefaultOut = "tosafuzz-out";

/// Whether a failure with these doubts makes the exit status 1.
inline bool fails_run(const Arguments& arguments, const triage::Assumptions& assumptions) {
  return assumptions.empty() || arguments.fail_on == "probable";
}

// campaigns.cpp
Report fuzz_command(const Arguments& arguments);
Report gen_command(const Arguments& arguments);

// merge.cpp
Report report_command(const Arguments& arguments);

// faults.cpp
Report faults_command(const Arguments& arguments);

// bisect.cpp
Report bisect_command(const Arguments& arguments);

// bench.cpp
Report bench_command(const Arguments& arguments);

// profile.cpp
Report profile_command(const Arguments& arguments);

// conform.cpp
Report conform_command(const Arguments& arguments);

// doctor.cpp
Report doctor_command(const Arguments& arguments);

// instrument.cpp
Report instrument_command(const Arguments& arguments);

// replay.cpp
Report replay_command(const Arguments& arguments);

// check.cpp
Report check_command(const Arguments& arguments);
Report reduce_command(const Arguments& arguments);

// layers.cpp
/// For `check` on a network: the table of its layers, if the target compiled it. With a folder, their results go there.
void add_layers(Report& report, const triage::TestCase& test, const triage::Outcome& outcome, OutputFolder* tensors);

// dumps.cpp
/// For `check`: compares the files of --dump with the oracle, and with the target's outputs in `outcome`.
void add_dumps(Report& report, const Arguments& arguments, const triage::TestCase& test,
               const triage::Outcome& outcome);

// graphs.cpp
Report run_command(const Arguments& arguments);
Report compile_command(const Arguments& arguments);
Report convert_command(const Arguments& arguments);
Report show_command(const Arguments& arguments);

// streams.cpp
Report sim_command(const Arguments& arguments);
/// Whether the file is a compiled model or a driver payload. A .tflite file may also be a source.
bool is_stream(ByteView file);
/// For `profile`: times one run of a compiled model or a driver payload.
nlohmann::json profile_stream(const Arguments& arguments, ByteView file, const targets::Estimator::Settings& settings);
/// `show`, for a compiled model or a driver payload.
Report show_stream(const Arguments& arguments, ByteView file);

}  // namespace tosafuzz::cli
