#include "targets/tflm/tflm.h"

#include <algorithm>

#include "frontends/lowering.h"
#include "frontends/tflite.h"
#include "targets/external_tool.h"
#include "targets/makers.h"
#include "targets/workers.h"
#include "tflm_server.h"

namespace tosafuzz::targets {
namespace {

constexpr std::string_view kTflmInstaller = "pip install --pre tflite-micro";

/// Returns the first line printed, since the runtime's own error comes before those of its callers.
std::string first_line(std::string_view printed) {
  const std::vector<std::string_view> lines = lines_of(printed);
  return lines.empty() ? "" : std::string(lines.front().substr(0, std::min<size_t>(lines.front().find('\r'), 300)));
}

void check_layers(const frontends::Network& network) {
  for (const frontends::Layer& layer : network.layers) {
    for (const std::shared_ptr<const frontends::Network>& inner : layer.subgraphs) check_layers(*inner);
    if (layer.outputs.empty()) continue;
    const formats::NumberType type = network.tensors[layer.outputs.front()].type;
    // TensorFlow Lite does not say how far a float result may be from the exact one. These have only one.
    using enum frontends::LayerKind;
    constexpr std::array kExact{kDequantize, kFloor, kCeil, kSquare};
    if (type.kind == 'f' && std::ranges::count(kExact, layer.kind) == 0) {
      unsupported("float layers in TFLite Micro");
    }
  }
}

int64_t room_for(const frontends::Network& network) {
  // The arena has room for each tensor, for scratch buffers four times as wide, and for the runtime's records.
  int64_t arena = 1 << 16;
  for (const frontends::TensorInfo& tensor : network.tensors) {
    const auto scales = std::ssize(tensor.quantization.scales);
    arena += 1024 + 32 * scales + element_count(tensor.shape) * tensor.type.size * (tensor.data ? 1 : 5);
  }
  for (const frontends::Layer& layer : network.layers) {
    for (const std::shared_ptr<const frontends::Network>& inner : layer.subgraphs) arena += room_for(*inner);
  }
  return arena;
}

/// Without a `file`, the request is for another invocation of the last model.
Bytes request_for(const frontends::Network& network, ByteView file, std::span<const tosa::Tensor> inputs) {
  Bytes request;
  for (const int64_t number :
       {room_for(network), std::ssize(file), std::ssize(network.inputs), std::ssize(network.outputs)}) {
    append_le(request, number, 8);
  }
  request.insert(request.end(), file.begin(), file.end());
  for (size_t i = 0; i < network.inputs.size(); ++i) {
    const Bytes bytes = frontends::to_bytes(network.tensors[network.inputs[i]].type, inputs[i]);
    request.insert(request.end(), bytes.begin(), bytes.end());
  }
  return request;
}

std::vector<tosa::Tensor> outputs_in(ByteView answer, const frontends::Network& network) {
  std::vector<tosa::Tensor> outputs;
  for (const frontends::TensorId id : network.outputs) {
    const frontends::TensorInfo& tensor = network.tensors[id];
    const size_t size = element_count(tensor.shape) * tensor.type.size;
    if (answer.size() < size) break;
    outputs.push_back(from_bytes(tensor, answer.first(size)));
    answer = answer.subspan(size);
  }
  // The runtime uses the shapes that the file states, without inferring them, so the sizes may not match.
  if (outputs.size() < network.outputs.size() || !answer.empty()) {
    unsupported("a model that states other shapes than it has");
  }
  return outputs;
}

class TfliteMicro final : public Backend {
 public:
  explicit TfliteMicro(ExternalTool tool) : Backend("tflm", tool.pairs), tool_(std::move(tool)) {}

  Info info(const Options& /*chosen*/) const override {
    return {.version = tool_.version, .sources = {&frontends::kTflite}, .keeps_state = true};
  }

  std::vector<std::filesystem::path> files() const override { return {tool_.program}; }

  Execution run(const Job& job) const override {
    const auto model = std::make_shared<Loaded>(*this, job);
    Execution execution = model->run(job.inputs);
    if (job.wants_instance) execution.instance = model;
    return execution;
  }

  Execution invoke(const frontends::Network& network, ByteView request, bool short_timeout) const {
    const Bytes answer = ask(request, tool_.timeout_for(short_timeout));
    if (answer.front() != '+') {
      const std::string reason = first_line(server_->printed());
      fail({ErrorKind::kUnsupported, "TFLite Micro refuses the model"}, "TFLite Micro refuses the model: {}",
           reason.empty() ? first_line(as_text(answer).substr(1)) : reason);
    }
    return Execution{outputs_in(std::span(answer).subspan(1), network), std::string(kTflmStage)};
  }

  /// Sends a request to the server, which is started if necessary. Returns its answer, which is never empty.
  Bytes ask(ByteView request, std::chrono::seconds timeout) const {
    allow_more_time(timeout + tool_.timeout);
    const auto after = [](std::chrono::seconds time) { return std::chrono::steady_clock::now() + time; };
    if (!server_ || !server_->is_ours()) {
      auto started = std::make_unique<Process>(std::vector<std::string>{tool_.program, "-c", kTflmServerScript},
                                               std::map<std::string, std::string>{{"OPENBLAS_NUM_THREADS", "1"}});
      if (!started->ask(as_bytes("?"), after(tool_.timeout))) {
        fail({ErrorKind::kUnsupported, fmt::format("TFLite Micro {}", kCannotStart)},
             "{} cannot import tflite_micro; install it with '{}', or give another Python as path=",
             tool_.program.string(), kTflmInstaller);
      }
      server_ = std::move(started);
    }
    const Deadline deadline = after(timeout);
    if (std::optional<Bytes> answer = server_->ask(request, deadline); answer && !answer->empty()) return *answer;
    const std::unique_ptr<Process> dead = std::move(server_);
    const std::optional<int> status = dead->wait(deadline);
    if (!status) fail({ErrorKind::kTimeout, kTflmStage}, "TFLite Micro gave no result in {} s", timeout.count());
    const std::string reason = first_line(dead->printed());
    fail({ErrorKind::kCrash, kTflmStage}, "TFLite Micro {}{}{}", describe_ending(*status), reason.empty() ? "" : ": ",
         reason);
  }

 private:
  /// A model in the server, which holds one at a time. The backend must outlive it.
  class Loaded final : public Instance {
   public:
    Loaded(const TfliteMicro& backend, const Job& job)
        : backend_(backend),
          file_(job.source->file),
          network_(lower(frontends::read_tflite(file_), frontends::Rounding::kTflm).network),
          short_timeout_(job.short_timeout) {
      check_layers(network_);
    }

    Execution run(std::span<const tosa::Tensor> inputs) {
      const bool is_fresh = number_ == 0;
      if (is_fresh) number_ = ++backend_.loads_;
      if (number_ != backend_.loads_) unsupported("invoking a model after TFLite Micro has loaded another");
      return backend_.invoke(network_, request_for(network_, is_fresh ? file_ : ByteView(), inputs), short_timeout_);
    }

    Execution invoke(std::span<const tosa::Tensor> inputs, const Probe& /*probe*/) override {
      Result<Execution> next = attempt([&] { return run(inputs); });
      return next ? std::move(*next) : Execution{.error = next.error()};
    }
    void reset() override { number_ = 0; }

   private:
    const TfliteMicro& backend_;
    Bytes file_;
    frontends::Network network_;
    bool short_timeout_;
    int64_t number_ = 0;  // Its number among the backend's loads, or 0 if the next invocation loads it.
  };

  ExternalTool tool_;
  mutable int64_t loads_ = 0;
  mutable std::unique_ptr<Process> server_;
};

}  // namespace

TargetPtr tflm_on_the_path() {
  TargetKeys none("");
  const Result<ExternalTool> tool = attempt([&] { return take_tool(none, {"python3"}, kTflmInstaller); });
  return tool ? target_of<TfliteMicro>(*tool) : nullptr;
}

TargetPtr make_tflm(TargetKeys& keys) {
  ExternalTool tool = take_tool(keys, {"python3"}, kTflmInstaller);
  const Result<Bytes> version = attempt([&] { return TfliteMicro(tool).ask(as_bytes("?"), tool.timeout); });
  if (!version) fail(ErrorKind::kBadInput, "{}", version.error().message());
  tool.version = as_text(*version);
  return target_of<TfliteMicro>(std::move(tool));
}

}  // namespace tosafuzz::targets
