#pragma once

#include "formats/bytes.h"

// libFuzzer's entry points, one for each parser and one for the generator. Each parses the bytes, passes the result to
// the code that uses it, and returns whether the parser accepted them. It aborts if a round trip changes anything.
namespace tosafuzz::fuzz {

bool feed_tosa(ByteView bytes);
/// Parses a graph in the text form or as JSON.
bool feed_text(ByteView bytes);
/// Parses MLIR's text without the help of an installed MLIR.
bool feed_mlir(ByteView bytes);
bool feed_npy(ByteView bytes);
/// Parses a .json or .npy tensor file as each of several types.
bool feed_tensor(ByteView bytes);
bool feed_description(ByteView bytes);
/// Parses a finding.json, and searches a graph for its triggers.
bool feed_finding(ByteView bytes);
/// Parses a summary.json, and writes it as JUnit and Markdown.
bool feed_summary(ByteView bytes);
/// Parses a bench.json, and builds the dashboard's data from it.
bool feed_bench(ByteView bytes);
/// Merges and draws a campaign's files, which are separated by "-- next --" lines. parsers.cpp lists their order.
bool feed_dashboard(ByteView bytes);
/// Opens the bytes as a history database, and builds the dashboard's data from it.
bool feed_history(ByteView bytes);
/// Unpacks a checkpoint without checking its checksum.
bool feed_checkpoint(ByteView bytes);
bool feed_settings(ByteView bytes);
/// Parses a value of --limit or TOSAFUZZ_LIMITS.
bool feed_limits(ByteView bytes);
/// Parses the file of a memory system, and times a few transfers in it.
bool feed_system(ByteView bytes);
bool feed_pickle(ByteView bytes);
/// Parses a command target's declaration of what it supports.
bool feed_declaration(ByteView bytes);
/// Reads a compiled .tflite file, and disassembles its streams.
bool feed_tflite(ByteView bytes);
/// Imports a .tflite model, and runs it on the oracle.
bool feed_network(ByteView bytes);
/// Reads Vela's raw .npz output, and disassembles its streams.
bool feed_npz(ByteView bytes);
/// Reads an ExecuTorch program, disassembles its streams, and imports its kernels for the CPU.
bool feed_pte(ByteView bytes);
bool feed_c_array(ByteView bytes);
bool feed_labels(ByteView bytes);
bool feed_crash_report(ByteView bytes);
/// Parses the options of a custom TFLite operator.
bool feed_flexbuffer(ByteView bytes);
/// Reads the bytes as a data set, once as a .npy file and once as an .npz file.
bool feed_samples(ByteView bytes);
/// Parses a driver payload, and simulates it on small memory regions of noise.
bool feed_commands(ByteView bytes);
bool feed_weights(ByteView bytes);
bool feed_fast_weights(ByteView bytes);
/// Generates a graph with the bytes as its choices, and runs it on `builtin`. Returns whether it was simulated.
bool feed_pipeline(ByteView bytes);

}  // namespace tosafuzz::fuzz
