#include "targets/vulkan/installation.h"

#include <fmt/format.h>

namespace tosafuzz::targets::vulkan {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSdkInstaller =
    "pip install ai-ml-sdk-model-converter ai-ml-sdk-vgf-library ai-ml-sdk-scenario-runner "
    "ai-ml-emulation-layer-for-vulkan";

/// Puts `folder` before those that the variable already lists.
void prepend(std::map<std::string, std::string>& environment, const char* name, const fs::path& folder) {
  const char* inherited = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): there is one thread.
  std::string& list = environment.try_emplace(name, inherited != nullptr ? inherited : "").first->second;
  list = fmt::format("{}{}{}", folder.string(), list.empty() ? "" : ":", list);
}

/// A driver's manifest lies in PREFIX/share/vulkan/icd.d, and a loader that suits it may lie in PREFIX/lib.
void use_driver(Installation& sdk, const std::string& given) {
  std::error_code error;
  const fs::path manifest = fs::absolute(given, error).lexically_normal();
  if (!fs::is_regular_file(manifest, error)) fail(ErrorKind::kBadInput, "driver: {} is no file", given);
  sdk.converter.pairs.push_back(pair_text("driver", manifest.string()));
  sdk.environment["VK_DRIVER_FILES"] = manifest;
  sdk.is_in_software = manifest.filename().string().starts_with("lvp_");
  const fs::path libraries = (manifest.parent_path() / "../../../lib").lexically_normal();
  if (formats::path_exists(libraries / "libvulkan.so.1")) prepend(sdk.environment, "LD_LIBRARY_PATH", libraries);
}

}  // namespace

Installation take_installation(TargetKeys& keys) {
  const std::optional<std::string> driver = keys.take("driver");
  Installation sdk{take_tool(keys, {"model-converter"}, kSdkInstaller, std::chrono::seconds(120))};
  skip_pip_script(sdk.converter,
                  {"ai_ml_sdk_model_converter", "model_converter", "model_converter/binaries/bin/model-converter"});
  const fs::path packages = (sdk.converter.program.parent_path() / "../../..").lexically_normal();
  const auto part = [&](std::string_view file) {
    fs::path path = packages / file;
    if (formats::path_exists(path)) return path;
    fail(ErrorKind::kBadInput, "{} is missing; install all of the SDK with '{}'", path.string(), kSdkInstaller);
  };
  sdk.dumper = part("vgf_lib/binaries/bin/vgf_dump");
  sdk.runner = part("scenario_runner/binaries/bin/scenario-runner");
  sdk.layers = part("emulation_layer/deploy/lib");
  // Mesa would fill the user's cache with shaders that are never used again, and start a thread for each processor.
  sdk.environment = {{"VK_INSTANCE_LAYERS", "VK_LAYER_ML_Graph_Emulation:VK_LAYER_ML_Tensor_Emulation"},
                     {"MESA_SHADER_CACHE_DISABLE", "true"},
                     {"LP_NUM_THREADS", "1"}};
  prepend(sdk.environment, "VK_LAYER_PATH", part("emulation_layer/deploy/share/vulkan/explicit_layer.d"));
  prepend(sdk.environment, "LD_LIBRARY_PATH", sdk.layers);
  if (driver) use_driver(sdk, *driver);
  return sdk;
}

}  // namespace tosafuzz::targets::vulkan
