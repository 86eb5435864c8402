#pragma once

#include "formats/bytes.h"

// libFuzzer's entry points, one for each parser and one for the generator. Each hands the bytes to the parser and what
// it gives to the code that comes next. They return whether the parser accepted the bytes, and abort if a round trip
// changes anything.
namespace tosafuzz::fuzz {

bool feed_tosa(ByteView bytes);
/// The text form, or a graph as JSON.
bool feed_text(ByteView bytes);
bool feed_npy(ByteView bytes);
/// A .json or .npy file, as a tensor of several types.
bool feed_tensor(ByteView bytes);
bool feed_description(ByteView bytes);
/// A finding.json, whose triggers are then looked for in a graph.
bool feed_finding(ByteView bytes);
/// A summary.json, which is then written as JUnit and Markdown.
bool feed_summary(ByteView bytes);
/// A bench.json, which is then drawn.
bool feed_bench(ByteView bytes);
/// A campaign's files with a line "-- next --" between them, which are merged and drawn. parsers.cpp has their order.
bool feed_dashboard(ByteView bytes);
/// The history's database, which is then drawn.
bool feed_history(ByteView bytes);
/// A checkpoint, as if its checksum were right.
bool feed_checkpoint(ByteView bytes);
bool feed_settings(ByteView bytes);
/// What --limit and TOSAFUZZ_LIMITS take.
bool feed_limits(ByteView bytes);
bool feed_pickle(ByteView bytes);
/// What a command target supports.
bool feed_declaration(ByteView bytes);
/// A compiled .tflite file, as far as its disassembly.
bool feed_tflite(ByteView bytes);
/// Any .tflite file, which is imported and run.
bool feed_network(ByteView bytes);
/// Vela's raw output, likewise.
bool feed_npz(ByteView bytes);
/// A driver payload, which is then simulated on small regions of noise.
bool feed_commands(ByteView bytes);
bool feed_weights(ByteView bytes);
bool feed_fast_weights(ByteView bytes);
/// The choices of the generator, whose graph goes through the whole built-in pipeline. Returns whether it was
/// simulated.
bool feed_pipeline(ByteView bytes);

}  // namespace tosafuzz::fuzz
