#include "cli/examples.h"

#include <fmt/core.h>

#include <array>

namespace tosafuzz::cli {
namespace {

struct Example {
  std::string_view command;
  std::string_view arguments;
  std::string_view purpose;
};

constexpr auto kExamples = std::to_array<Example>({
    {"fuzz", "--cases 1000", "A first campaign, on the built-in compiler"},
    {"fuzz", "--target vela --time 10m --seed 7 --out night", "Ten minutes against Vela"},
    {"fuzz", "--resume --out night", "Carry on after an interruption"},
    {"fuzz", "--target command:path=backend.py", "A program of yours (needs that program)"},
    {"fuzz", "--target vela --time 8h --store faults", "A night that fails only on what is new, back or worse"},
    {"fuzz", "--target vela:path=old/bin/vela --against vela --time 10m", "What broke, left the NPU or got slower"},
    {"gen", "--cases 100 --out cases", "A corpus with expected outputs"},
    {"gen", "--cases 10 --ops conv2d,rescale --out convolutions", "Only some operators"},
    {"replay", "cases --target refmodel --junit results.xml", "A corpus on Arm's reference model"},
    {"replay", "cases --target vela:path=old/bin/vela --against vela", "What an upgrade breaks and fixes"},
    {"report", "shard-1 shard-2 --out merged", "One list of findings from two shards"},
    {"report", "night --out site --history history.db", "A dashboard with trends"},
    {"faults", "--store faults", "Every fault, with its id and status"},
    {"faults", "mark 1 --store faults --ticket https://example.org/42", "Note where a fault is tracked"},
    {"faults", "export 1 --store faults -o report.zip", "One file to attach to the ticket"},
    {"bisect", "corpora/vela/u55-rescale-concat --target vela:path=old/bin/vela --target vela", "The first bad build"},
    {"conform", "--target vela:npu=ethos-u85-256 --ops add,cast", "Which types of two operators Vela gets right"},
    {"conform", "--target oracle --target vela --ops cast --out matrix",
     "A page with two targets side by side (status 1)"},
    {"run", "model.tosa --input x.npy --out results", "The right outputs for one input"},
    {"convert", "model.tflite -o model.tosa", "Import a TFLite model"},
    {"convert", "model.tosa -o old.tosa --to 0.80", "For an older tool"},
    {"check", "model.tflite --target vela:npu=ethos-u55-128", "Which layer goes wrong on this NPU"},
    {"check", "model.tflite --compiled model_vela.tflite --input x.npy", "The same for a build that you have"},
    {"reduce", "model.tosa --target vela --out report", "A bug report with the smallest failing graph"},
    {"compile", "model.tosa --npu ethos-u65-256 -o compiled.tflite", "A stream for an Ethos-U65"},
    {"sim", "model_vela.tflite --input x.npy --out results", "What the NPU would compute"},
    {"sim", "payload.bin --npu ethos-u55-128 --region 0=weights.bin --region 1=arena.bin", "A driver's payload"},
    {"show", "model.tosa --brief", "A graph as text"},
    {"show", "model_vela.tflite", "A stream's commands"},
    {"profile", "model_vela.tflite --out profile", "A stream's estimated cycles, with a timeline"},
    {"profile", "model.tflite --target vela:npu=ethos-u55-128 --target vela:npu=ethos-u85-256",
     "Two builds, side by side"},
    {"bench", "--models model.tflite --target vela --label 1f3a9c2 --store faults",
     "Track a model from build to build"},
    {"bench", "--out today --baseline yesterday/bench.json", "Measure, and fail on a regression (slow)"},
    {"bench", "--stored benchmarks/bench.json --baseline yesterday/bench.json", "Compare two stored runs"},
    {"instrument", "5.2.0 --out vela-checked", "Fetch a release and build it (slow)"},
    {"instrument", "ethos-u-vela --out mine --no-sanitizers", "Build your checkout, or what has changed in it (slow)"},
    {"doctor", "--json", "For a script that picks its targets"},
});

}  // namespace

std::string examples_of(std::string_view command) {
  std::string text = "Examples:";
  for (const Example& example : kExamples) {
    if (example.command != command) continue;
    text += fmt::format("\n  # {}\n  tosafuzz {} {}", example.purpose, command, example.arguments);
  }
  return text;
}

}  // namespace tosafuzz::cli
