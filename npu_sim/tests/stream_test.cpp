#include "npu_sim/tests/stream_test.h"

#include "npu_sim/isa/u85_commands.h"

namespace tosafuzz::test {

StreamTest::StreamTest(std::string npu) : npu_(std::move(npu)) {
  memory_[1] = npu_sim::Region::of_noise(1, 0x10000, 0);
  for (const Code code :
       {Code::kIfmPadTop, Code::kIfmPadBottom, Code::kIfmPadLeft, Code::kIfmPadRight, Code::kIfmUpscale,
        Code::kKernelHeightM1, Code::kKernelWidthM1, Code::kKernelStride, Code::kAccFormat, Code::kActivation,
        Code::kIfmDepthM1, Code::kIfm2Broadcast, Code::kBlockdep}) {
    set(code, 0);
  }
  set(Code::kActivationMin, INT16_MIN);
  set(Code::kActivationMax, INT16_MAX);
  for (const Code code : {Code::kOfmScale, Code::kOpaScale, Code::kOpbScale}) set(code, 1);
  block({2, 4, 16});
  if (npu_.contains("u85")) {
    set(Code::kIfmBroadcast, 0);
    set(Code::kWeightFormat, 0);
    set(Code::kAccFormat, field::kMicroBlock.put(3));
  } else {
    set(Code::kIfm2IbStart, 6);
    set(Code::kIfmIbEnd, 10);
    set(Code::kAbStart, 10);
  }
}

void StreamTest::set(Code code, int64_t value, uint32_t parameter) {
  const npu_sim::Command command{static_cast<uint16_t>(code), static_cast<uint16_t>(parameter),
                                 static_cast<uint32_t>(value)};
  append_command(stream_, command.has_data() ? command : npu_sim::Command{command.code, static_cast<uint16_t>(value)});
}

void StreamTest::store(int64_t address, ByteView bytes) {
  std::ranges::copy(bytes, memory_[1].write(address, std::ssize(bytes)).begin());
}

void StreamTest::store(int64_t address, int bytes, const Ints& values) {
  Bytes data;
  for (const int64_t value : values) append_le(data, value, bytes);
  store(address, data);
}

void StreamTest::map(const npu_sim::MapRegisters& names, int64_t address, int bytes, uint32_t more_bits,
                     const npu_sim::Extent& extent) {
  const int size_code = std::countr_zero(static_cast<unsigned>(bytes));
  set(names.precision, field::kSigned.put(1) | names.size_field.put(size_code) | more_bits);
  set(names.region, 1);
  set(names.zero_point, 0);
  set(names.base0, address);
  set(names.width0_m1, 0xFFFF);
  set(names.height0_m1, 0xFFFF);
  set(names.stride_c, bytes);
  set(names.stride_x, bytes * extent.depth);
  set(names.stride_y, bytes * extent.depth * extent.width);
}

void StreamTest::ifm(int bytes, const Ints& values, uint32_t more_bits) {
  map(kIfm, kIfmAt, bytes, more_bits);
  store(kIfmAt, bytes, values);
}

void StreamTest::ifm2(int bytes, const Ints& values, uint32_t more_bits) {
  map(kIfm2, kIfm2At, bytes, more_bits);
  store(kIfm2At, bytes, values);
}

void StreamTest::ofm(int bytes, const npu_sim::Extent& extent, uint32_t more_bits) {
  map(kOfm, kOfmAt, bytes, more_bits, extent);
  set(Code::kOfmHeightM1, extent.height - 1);
  set(Code::kOfmWidthM1, extent.width - 1);
  set(Code::kOfmDepthM1, extent.depth - 1);
  ofm_bytes_ = bytes;
  ofm_size_ = extent.size();
}

void StreamTest::block(const npu_sim::Extent& extent) {
  set(Code::kOfmBlkHeightM1, extent.height - 1);
  set(Code::kOfmBlkWidthM1, extent.width - 1);
  set(Code::kOfmBlkDepthM1, extent.depth - 1);
}

void StreamTest::dma(int64_t from, uint32_t to_region, int64_t to, int64_t length) {
  set(Code::kDma0SrcRegion, 1);
  set(Code::kDma0Src, from);
  set(Code::kDma0DstRegion, to_region);
  set(Code::kDma0Dst, to);
  set(Code::kDma0Len, length);
  set(Code::kDmaStart, 0);
}

npu_sim::Run StreamTest::finish(Code code, uint32_t mode) {
  Bytes stream = stream_;
  append_command(stream, npu_sim::Command{static_cast<uint16_t>(code), static_cast<uint16_t>(mode)});
  append_command(stream, npu_sim::Command{0, 0xFFFF});
  npu_sim::Run run;
  std::vector<Ints> results;
  for (npu_sim::Options options : {npu_sim::Options{.path = kernels::Path::kPlain}, {.band_elements = 1}, {}}) {
    npu_sim::Memory memory = memory_;
    options.varied = varied_;
    const std::optional<Error> earlier = run.error;
    run = run_commands(npu_sim::npu_named(npu_), stream, memory, options);
    EXPECT_TRUE(results.empty() || earlier.has_value() == run.error.has_value());
    Ints& values = results.emplace_back();
    for (int64_t i = 0; i < ofm_size_; ++i) {
      values.push_back(
          sign_extend(load_le(memory[1].read(kOfmAt + i * ofm_bytes_, ofm_bytes_).data(), ofm_bytes_), 8 * ofm_bytes_));
    }
  }
  // The bands before an error have been stored.
  if (!run.error) {
    EXPECT_EQ(results[0], results[1]);
  }
  EXPECT_EQ(results[0], results[2]);
  values_ = results[0];
  evidence_ = run.evidence;
  return run;
}

Ints StreamTest::run(Code code, uint32_t mode) {
  if (const std::optional<Error> error = finish(code, mode).error) throw Error(*error);
  return values_;
}

std::vector<std::string> StreamTest::faults(Code code, uint32_t mode) {
  const npu_sim::Run run = finish(code, mode);
  std::vector<std::string> lines;
  lines.reserve(run.evidence.hazards.size() + 1);
  for (const npu_sim::Hazard& hazard : run.evidence.hazards) {
    lines.push_back(fmt::format("{}: {}", info(hazard.rule).name, hazard.message));
  }
  if (run.error) lines.push_back(fmt::format("{}: {}", run.error->label(), run.error->message()));
  return lines;
}

}  // namespace tosafuzz::test
