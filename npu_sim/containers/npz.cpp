#include <algorithm>

#include "formats/error.h"
#include "formats/limits.h"
#include "formats/npy.h"
#include "formats/pickle.h"
#include "formats/zip.h"
#include "npu_sim/containers/container.h"

namespace tosafuzz::npu_sim {
namespace {

class RawReader {
 public:
  explicit RawReader(ByteView file) : zip_(file) {}

  CompiledModel read() const {
    if (!zip_.has("cmd_data.npy")) {
      fail(ErrorKind::kBadInput, "the archive has no cmd_data: it is not Vela's raw output");
    }
    if (number("weight_region") != kConstantRegion) unsupported("constants outside region 0");
    return {.payload = member("cmd_data", formats::parse_npy_bytes),
            .constants = member("weight_data", formats::parse_npy_bytes),
            .scratch_size = scratch_size("scratch", kScratchRegion),
            .fast_scratch_size = scratch_size("scratch_fast", kFastScratchRegion),
            .inputs = tensors("input"),
            .outputs = tensors("output"),
            .variables = zip_.has("variable_shape.npy") ? variables() : std::vector<ArenaTensor>()};
  }

 private:
  template <class T>
  T member(const std::string& name, T (*parse)(ByteView)) const {
    return with_context(name, [&] { return parse(zip_.read(name + ".npy")); });
  }

  /// Sizes and offsets. NumPy gives an empty list a floating-point type.
  std::vector<int64_t> numbers(const std::string& name) const {
    const formats::Array stored = member(name, formats::parse_npy);
    std::vector<int64_t> values(element_count(stored.shape));
    if (values.empty()) return values;
    const formats::Array wide = with_context(name, [&] { return convert(stored, {'i', 8}, stored.shape); });
    for (size_t i = 0; i < values.size(); ++i) values[i] = load<int64_t>(&wide.data[8 * i]);
    if (std::ranges::any_of(values, [](int64_t value) { return value < -1 || value > UINT32_MAX; })) {
      fail(ErrorKind::kBadInput, "{} holds a number that is negative or has more than 32 bits", name);
    }
    return values;
  }

  int64_t number(const std::string& name) const {
    const std::vector<int64_t> values = numbers(name);
    if (values.size() != 1 || values[0] < 0) fail(ErrorKind::kBadInput, "{} is not one size or region", name);
    return values[0];
  }

  /// Scratch memory that is not used may name any region.
  int64_t scratch_size(const std::string& name, int usual_region) const {
    const int64_t size = number(name + "_size");
    const int64_t region = number(name + "_region");
    if (size == 0 || region == usual_region) return size;
    if (region != kScratchRegion) unsupported("scratch memory in an unusual region");
    return 0;  // The fast scratch is the scratch itself.
  }

  std::vector<ArenaTensor> tensors(const std::string& role) const {
    const std::vector<int64_t> shapes = numbers(role + "_shape");
    const std::vector<int64_t> sizes = numbers(role + "_elem_size");
    const std::vector<int64_t> regions = numbers(role + "_region");
    const std::vector<int64_t> offsets = numbers(role + "_offset");
    const int64_t rank = std::ssize(shapes) / std::max<int64_t>(std::ssize(sizes), 1);
    if (regions.size() != sizes.size() || offsets.size() != sizes.size() || shapes.size() != rank * sizes.size() ||
        rank > formats::kMaxRank) {
      fail(ErrorKind::kBadInput, "the lists that describe the {}s do not fit each other", role);
    }
    std::vector<ArenaTensor> list;
    for (int64_t i = 0; i < std::ssize(sizes); ++i) {
      const ArenaTensor& tensor =
          list.emplace_back(ArenaTensor{.name = fmt::format("{}{}", role, i),
                                        .type = {'i', static_cast<int>(sizes[i])},
                                        .shape = {shapes.begin() + i * rank, shapes.begin() + (i + 1) * rank},
                                        .offset = offsets[i],
                                        .region = static_cast<int>(regions[i])});
      if (sizes[i] > 8 || !std::has_single_bit(static_cast<uint64_t>(sizes[i])) || tensor.bytes() == 0 ||
          regions[i] < 0 || regions[i] > kOutputRegion) {
        fail(ErrorKind::kBadInput, "{} {} has an impossible element size, shape or region", role, i);
      }
      check_limit(formats::Limit::kTensor, tensor.bytes(), ErrorKind::kBadInput, tensor.name + " is larger");
    }
    return list;
  }

  /// The archive does not say which tensors are unsigned, but only those can have a zero point above 127.
  std::vector<ArenaTensor> variables() const {
    std::vector<ArenaTensor> list = tensors("variable");
    const auto has_one_byte = [](const ArenaTensor& variable) { return variable.type.size == 1; };
    if (std::ranges::none_of(list, has_one_byte)) return list;
    if (!zip_.has("variable_quantization.npy")) {
      unsupported("a raw model that does not state its variables' zero points");
    }
    const std::vector<Bytes> zero_points = with_context("variable_quantization", [&] {
      return formats::pickled_arrays(formats::npy_pickle(zip_.read("variable_quantization.npy")), "zero_point");
    });
    if (zero_points.size() != list.size()) {
      fail(ErrorKind::kBadInput, "variable_quantization does not list each variable");
    }
    for (size_t i = 0; i < list.size(); ++i) {
      if (zero_points[i].size() >= 4) list[i].zero_point = load<int32_t>(zero_points[i].data());
      if (has_one_byte(list[i]) && list[i].zero_point > INT8_MAX) list[i].type.kind = 'u';
    }
    return list;
  }

  formats::ZipReader zip_;
};

Executable read_npz(ByteView file) {
  Executable executable = executable_of(RawReader(file).read());
  executable.has_names = false;
  return executable;
}

}  // namespace

const Container kNpzContainer{".npz", formats::is_zip, read_npz};

}  // namespace tosafuzz::npu_sim
