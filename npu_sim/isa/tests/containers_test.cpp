#include "formats/file.h"
#include "npu_sim/containers/container.h"
#include "npu_sim/isa/disassembler.h"
#include "npu_sim/isa/payload.h"
#include "npu_sim/isa/u55_commands.h"
#include "testing/testing.h"

namespace tosafuzz::test {
namespace {

using npu_sim::npu_named;
using npu_sim::parse_payload;
using ContainersData = WithData;

Bytes words(std::initializer_list<uint32_t> values) {
  Bytes bytes;
  for (const uint32_t value : values) append_le(bytes, value, 4);
  return bytes;
}

constexpr uint32_t kCop1 = 0x31504F43;
constexpr uint32_t kCop2 = 0x32504F43;

TEST(Payload, HasTheHeaderThatVelaWrites) {
  EXPECT_EQ(write_payload(npu_named("ethos-u55-128"), words({0xFFFF0000})),
            words({kCop1, 0x00100001, 0x1807, 0x10066001, 5, 5, 5, 0x00010002, 0xFFFF0000}));
  EXPECT_EQ(configuration_word(npu_named("ethos-u65-512")), 0x10006009);
}

TEST(Payload, ALengthMayNeedMoreThan16Bits) {
  const Bytes commands(size_t{4} * 0x12345);
  const Bytes payload = write_payload(npu_named("ethos-u55-32"), commands);
  EXPECT_EQ(load<uint32_t>(&payload[28]), 0x23450102);
  EXPECT_EQ(parse_payload(payload).commands.size(), commands.size());
}

TEST(Payload, ReadsCop2) {
  const Bytes bytes =
      words({kCop2, 1, 52, 0, 1, 44, 36, 0x4D554556, 1, 20, 0x10003008, 0, 2, 0, 0, 0xFFFFFFFF, 0xFFFF0000});
  const npu_sim::Payload payload = parse_payload(bytes);
  EXPECT_EQ(payload.npu->name, "ethos-u65-256");
  EXPECT_TRUE(payload.separate_io_regions);
  EXPECT_TRUE(std::ranges::equal(payload.commands, words({0xFFFF0000})));
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_FAILS(kBadInput, "", parse_payload(ByteView(bytes).first(size)));
  }
}

TEST(Payload, TheNpuMustBeKnownAndNotContradicted) {
  const npu_sim::Npu& other = npu_named("ethos-u55-64");
  EXPECT_FAILS(kBadInput, "--npu", npu_of(parse_payload(words({kCop1, 2})), nullptr));
  EXPECT_FAILS(kBadInput, "compiled for ethos-u55-128, not for ethos-u55-64",
               npu_of(parse_payload(words({kCop1, 1, 0x1807, 0, 2})), &other));
  EXPECT_FAILS(kBadInput, "names no known NPU", parse_payload(words({kCop1, 1, 0x70000007, 0, 2})));
}

TEST(Disassembler, SpellsOutFields) {
  std::vector<std::string> lines;
  for (const npu_sim::Command& command : npu_sim::decode_commands(words(
           {0x81430114, 0x020D0122, 0x001F4024, 0x80000001, 0x4015, 0xFFFFFFF0, 0x30120125, 0x00080006, 0x000103FF}))) {
    lines.push_back(npu_sim::disassemble(command, npu_sim::Product::kU65));
  }
  EXPECT_THAT(lines,
              ElementsAre("OFM_PRECISION 0x8143 (int16 NHCWB16 global-scale round=NATURAL)",
                          "KERNEL_STRIDE 0x020d (stride=3x2 dilation=1x2 part-kernel-first)",
                          "OFM_SCALE 2147483649 shift=31", "OFM_STRIDE_Y -16", "ACTIVATION 0x3012 (table2 clip=int8)",
                          "ELEMENTWISE SHR", "UNKNOWN code=0x03ff parameter=0x0001"));
  EXPECT_FAILS(kBadStream, "cut short", npu_sim::decode_commands(words({0x4000})));
}

TEST(Disassembler, TheU85GivesOtherMeaningsToTheSameCodes) {
  std::vector<std::string> lines;
  for (const npu_sim::Command& command : npu_sim::decode_commands(
           words({0xB1050114, 0x250C4025, 7, 0x03510124, 0x002A0006, 0x00014100, 0x20, 0x0FFF012D, 0x0000010D}))) {
    lines.push_back(npu_sim::disassemble(command, npu_sim::Product::kU85));
  }
  EXPECT_THAT(lines,
              ElementsAre("OFM_PRECISION 0xb105 (int32 NHWC global-scale transpose=CHW storage=chained)",
                          "IFM_SCALE 7 shift=12 dbl=20 round=NATURAL",
                          "ACC_FORMAT 0x0351 (int48 start=keep no-output microblock=2x2)", "ELEMENTWISE AND_NOT",
                          "BRANCH if true to 0x0020", "RESIZE_Y_OFFSET -1", "UNKNOWN code=0x010d parameter=0x0000"));
}

TEST_F(ContainersData, EachPublishedModelNamesTheNpuOfItsFolder) {
  int count = 0;
  for (const auto& folder : folders_in(data_folder() / "ethosu")) {
    if (!formats::path_exists(folder / "model_vela.tflite")) continue;
    const npu_sim::CompiledModel model =
        npu_sim::read_executable(formats::read_file(folder / "model_vela.tflite")).npu_models.at(0);
    std::string name(parse_payload(model.payload).npu->name.substr(std::size("ethos")));
    std::ranges::replace(name, '-', '_');
    EXPECT_THAT(folder.filename().string(), HasSubstr(name));
    ++count;
  }
  EXPECT_GE(count, 35);
}

TEST_F(ContainersData, AModelThatWasNotCompiledIsRefused) {
  EXPECT_FAILS(kBadInput, "not compiled for an Ethos-U",
               npu_sim::read_executable(formats::read_file(data_folder() / "tflite/mlperf_kws/model.tflite")));
}

}  // namespace
}  // namespace tosafuzz::test
