#pragma once

#include <array>
#include <bitset>
#include <optional>
#include <string>

#include "npu_sim/evidence.h"
#include "npu_sim/isa/codes.h"
#include "npu_sim/memory.h"
#include "npu_sim/options.h"

namespace tosafuzz::npu_sim {

/// Registers keep their values from one operation to the next. Their reset values are not published, so an operation
/// reads only those that it needs, and reading one that was never set is a fault of the stream.
class Registers {
 public:
  explicit Registers(Product product) : product_(product) {}

  /// `command` must be a known one that sets a register.
  void set(const Command& command) { written_[register_index(Code{command.code})] = command; }

  bool is_set(Code code) const { return written_[register_index(code)].has_value(); }
  /// Whether its value has been asked for since forget_reads().
  bool was_read(Code code) const { return read_[register_index(code)]; }
  void forget_reads() { read_.reset(); }
  uint32_t parameter(Code code) const { return get(code).parameter; }
  uint32_t data(Code code) const { return get(code).data; }
  bool flag(Code code, Field field) const { return field.get(parameter(code)) != 0; }
  /// The value of an _M1 register.
  int64_t size(Code code) const { return parameter(code) + 1; }
  /// A zero point, a scalar or a bound: 16 bits, sign-extended only for a signed feature map.
  int32_t value(Code code, bool is_signed) const {
    return static_cast<int32_t>(is_signed ? sign_extend(parameter(code), 16) : parameter(code));
  }
  /// The number in a REGION register. Machine::base() says where that region starts.
  int region(Code code) const { return static_cast<int>(field::kRegionIndex.get(parameter(code))); }

 private:
  const Command& get(Code code) const {
    const std::optional<Command>& command = written_[register_index(code)];
    if (!command) bad_stream(Rule::kUnsetRegister, "uses {}, which was never set", name_of(code, product_));
    read_.set(register_index(code));
    return *command;
  }

  Product product_;
  std::array<std::optional<Command>, kRegisterIndices> written_;
  mutable std::bitset<kRegisterIndices> read_;
};

/// The memory that a command uses.
struct Accesses {
  ByteSet reads;
  ByteSet writes;
};

/// Bytes that lie one after the other.
struct StreamTransfer {
  int region = 0;
  int64_t bytes = 0;
};

/// What a command moves besides feature maps.
struct Transfers {
  StreamTransfer weights;
  int64_t nonzero_weights = 0;  // They are counted only for Options::on_work.
  StreamTransfer scales;
  StreamTransfer dma_source;
  int dma_destination = 0;
  int64_t dma_pieces = 0;
};

/// The state that all families have, and the record of a run.
class Machine {
 public:
  Machine(const Npu& configuration, Memory& memory, const Options& settings, Evidence& evidence);

  /// One of the memory's, or kInternalRegion.
  Region& region(int index) { return index == kInternalRegion ? internal() : memory_[index]; }
  /// Where the region that a REGION register names starts. Two regions may be parts of the same memory.
  Address base(Code region_register) const { return memory_[registers.region(region_register)].base(); }
  /// An offset or a length: 32 bits on the U55, 40 on the others.
  int64_t address(Code code);
  /// Strides are as wide, and signed: a reversed map has negative ones.
  int64_t stride(Code code);

  /// Notes that the command's result depends on bytes inside the regions, and reports those that were never written.
  /// `what` is "IFM", "weights" or the like.
  void depend_on(ByteSet bytes, std::string_view what);
  /// Whether the command's result depends on these bytes without a hazard, and nothing else needs to know of them.
  bool can_pass_over(const ByteRange& range) {
    return is_repeat && region(range.region).is_written(range.begin, range.size());
  }
  /// Reads a range that the result depends on.
  ByteView read(int index, int64_t offset, int64_t size, std::string_view what);

  void rely_on(Rule rule) { evidence_.relied.add(rule); }
  /// Records the modes of the operation that has just run.
  void note_modes() { npu_sim::note_modes(evidence_.modes, npu.product, command, registers); }
  /// Relies on a rule that has one plausible alternative. Returns false if this run is to take that alternative.
  bool assume(Rule rule);

  // The rest of this group does nothing unless Options::varied is set. See conditions.h.

  bool lists_conditions() const { return options.varied.has_value(); }
  /// Names the operation that the next conditions belong to.
  void begin_conditions(std::string operation) { operation_ = std::move(operation); }
  /// Meets a condition. Returns true if this run is to take its alternative.
  bool varies(std::string_view field, std::string_view value);
  /// Meets a condition for which no one alternative is plausible. Its alternative is that the results are others.
  void meet(std::string_view field, std::string_view value) { spoils_ = varies(field, value) || spoils_; }
  /// Inverts the results that are about to be stored, if meet() has asked for other ones.
  void spoil(std::span<int64_t> results);

  /// Records that the command breaks a rule, alone or together with `other`.
  void report(Rule rule, std::string_view message, const Command* other = nullptr);
  template <class... Args>
  void require(bool condition, Rule rule, fmt::format_string<const Args&...> format, const Args&... args) {
    if (!condition) report(rule, fmt::vformat(format, fmt::make_format_args(args...)));
  }
  void require_aligned(int64_t value, int64_t multiple, std::string_view what) {
    require(value % multiple == 0, Rule::kAlignment, "{} is {:#x}, not a multiple of {}", what, value, multiple);
  }

  /// "0x0170 POOL MAX"
  std::string place_of(const Command& some) const;
  /// Records that the run ends with an error at this command, and returns its place_of() for the message.
  std::string fail_at(const Command& some) const;
  template <class Details>
  void trace(const Details& details) const {
    if (options.trace) options.trace(fmt::format("{}: {}", place_of(command), details()));
  }

  const Npu& npu;
  const Options& options;
  Registers registers;
  Command command;    // The one being run.
  Accesses accesses;  // Its own, so far.
  Transfers transfers;
  /// The stream has run before without a hazard, and no value decides an address or a branch in it. So what depends on
  /// addresses and registers alone is not worked out again: the order of accesses, the blocks, and the modes.
  bool is_repeat = false;

 private:
  Region& internal();
  bool takes_alternative(const std::string& condition);

  Memory& memory_;
  /// Every stream seen writes all cores' SHRAM alike, so one copy stands for them. It is made when it is first used.
  std::optional<Region> internal_;
  Evidence& evidence_;
  std::string operation_;
  bool spoils_ = false;
};

}  // namespace tosafuzz::npu_sim
