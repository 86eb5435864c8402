#pragma once

#include "npu_sim/isa/codes.h"
#include "npu_sim/simulator.h"
#include "testing/testing.h"

namespace tosafuzz::test {

using npu_sim::Code;
using npu_sim::kIfm;
using npu_sim::kIfm2;
using npu_sim::kOfm;
using npu_sim::Rule;
namespace field = npu_sim::field;

/// Builds a stream by hand, on maps of one row and one channel unless a test sets more.
class StreamTest : public ::testing::Test {
 protected:
  // In region 1.
  static constexpr int64_t kIfmAt = 0, kIfm2At = 0x1000, kOfmAt = 0x2000, kParametersAt = 0x3000;
  static constexpr uint32_t kGlobal = field::kGlobalScale.put(1);

  /// Sets every register that a simple operation of this NPU needs.
  explicit StreamTest(std::string npu);

  /// Sets the data word if the register has one, with `parameter` beside it.
  void set(Code code, int64_t value, uint32_t parameter = 0);
  void store(int64_t address, ByteView bytes);
  void store(int64_t address, int bytes, const Ints& values);

  /// A dense, signed map.
  void map(const npu_sim::MapRegisters& names, int64_t address, int bytes, uint32_t more_bits = 0,
           const npu_sim::Extent& extent = {});
  void ifm(int bytes, const Ints& values, uint32_t more_bits = 0);
  void ifm2(int bytes, const Ints& values, uint32_t more_bits = 0);
  void ofm(int bytes, const npu_sim::Extent& extent, uint32_t more_bits);
  void block(const npu_sim::Extent& extent);
  void dma(int64_t from, uint32_t to_region, int64_t to, int64_t length);

  /// Runs the stream so far, one more operation and STOP, on a copy of memory. Both paths must agree, in bands too.
  npu_sim::Run finish(Code code = Code::kIrq, uint32_t mode = 0);
  /// The same, for the OFM's values. Throws the run's error.
  Ints run(Code code, uint32_t mode = 0);
  /// The same, for each hazard as "rule: message", and last any fault that ended the run.
  std::vector<std::string> faults(Code code = Code::kIrq, uint32_t mode = 0);
  bool relied_on(Rule rule) const { return evidence_.relied.has(rule); }
  const npu_sim::Conditions& conditions() const { return evidence_.conditions; }
  void deny(Rule rule) { varied_ = {std::string(info(rule).name)}; }

  std::string npu_;
  npu_sim::Memory memory_ = npu_sim::empty_memory();
  Bytes stream_;
  std::optional<npu_sim::Conditions> varied_;
  int ofm_bytes_ = 1;
  int64_t ofm_size_ = 0;

 private:
  Ints values_;
  npu_sim::Evidence evidence_;
};

/// Matches one fault that holds this text.
inline auto only(const std::string& text) { return ElementsAre(HasSubstr(text)); }

}  // namespace tosafuzz::test
