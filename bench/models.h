#pragma once

#include <functional>

#include "bench/round.h"
#include "tosa/graph.h"

// The real networks of the data folder.
namespace tosafuzz::bench {

inline const std::string kMobileNet = "zoo_mobilenet_v2_int8";

struct Model {
  std::filesystem::path folder;
  Bytes file;  // The .tosa file.
  tosa::Graph graph;
  std::vector<tosa::Tensor> inputs;
  std::vector<tosa::Tensor> expected;
};

/// In order. Without any, it is MobileNet alone, so that what needs them has a name to be skipped under.
std::vector<std::string> model_names(const Plan& plan);

// These throw kMissing.
Model read_model(const Plan& plan, const std::string& name);
/// The .tflite file that the model was converted from.
Bytes read_original(const Plan& plan, const std::string& name);

/// The multiply-adds of the graph's convolutions and matrix products.
Amount macs_of(const tosa::Graph& graph);

std::vector<ByteView> bytes_of(const std::vector<tosa::Tensor>& tensors);

/// Throws kWrongResult unless the tensors have these bytes.
void expect_outputs(std::string_view whose, std::span<const Bytes> found, const std::vector<tosa::Tensor>& expected);
void expect_outputs(const std::vector<tosa::Tensor>& found, const std::vector<tosa::Tensor>& expected);

}  // namespace tosafuzz::bench
