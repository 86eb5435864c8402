#include "npu_sim/machine.h"

#include <utility>

#include "npu_sim/isa/disassembler.h"
#include "npu_sim/isa/u85_commands.h"

namespace tosafuzz::npu_sim {

Machine::Machine(const Npu& configuration, Memory& memory, const Options& settings, Evidence& evidence)
    : npu(configuration), options(settings), registers(npu.product), memory_(memory), evidence_(evidence) {}

Region& Machine::internal() {
  const int64_t size = npu.product == Product::kU85 ? u85::kTableMemoryBytes : npu.shram_banks * kShramBankBytes;
  if (!internal_) internal_ = Region::of_noise(kInternalRegion, size, options.noise_seed);
  return *internal_;
}

int64_t Machine::address(Code code) {
  const int64_t high = npu.product == Product::kU55 ? 0 : registers.parameter(code) & 0xFF;
  if (high != 0) rely_on(Rule::kHighAddresses);
  return high << 32 | registers.data(code);
}

int64_t Machine::stride(Code code) {
  const int64_t narrow = sign_extend(registers.data(code), 32);
  if (npu.product == Product::kU55) return narrow;
  const int64_t wide = sign_extend(uint64_t{registers.parameter(code)} << 32 | registers.data(code), 40);
  if (wide != narrow) rely_on(Rule::kHighAddresses);
  return wide;
}

void Machine::depend_on(ByteSet bytes, std::string_view what) {
  ByteSet unwritten;
  bytes.for_each_part([&](int index, const ByteRuns& runs) { region(index).find_unwritten(runs, unwritten); });
  if (!unwritten.empty()) {
    report(Rule::kUnwrittenRead,
           fmt::format("reads {} as its {}, but nothing has written them", describe(unwritten), what));
  }
  accesses.reads.add(std::move(bytes));
}

ByteView Machine::read(int index, int64_t offset, int64_t size, std::string_view what) {
  const ByteView view = region(index).read(offset, size);
  ByteSet bytes;
  bytes.add({index, offset, offset + size});
  depend_on(std::move(bytes), what);
  return view;
}

bool Machine::takes_alternative(const std::string& condition) {
  evidence_.conditions.insert(condition);
  return options.varied && options.varied->contains(condition);
}

bool Machine::assume(Rule rule) {
  rely_on(rule);
  return !lists_conditions() || !takes_alternative(std::string(info(rule).name));
}

bool Machine::varies(std::string_view field, std::string_view value) {
  return lists_conditions() && takes_alternative(fmt::format("{}, {}: {}", operation_, field, value));
}

void Machine::spoil(std::span<int64_t> results) {
  if (!std::exchange(spoils_, false)) return;
  evidence_.is_spoilt = true;
  for (int64_t& value : results) value = ~value;
}

void Machine::report(Rule rule, std::string_view message, const Command* other) {
  Hazard hazard{rule, fmt::format("{}: {}", place_of(command), message), {command.offset}};
  if (other != nullptr) hazard.commands.push_back(other->offset);
  evidence_.add(std::move(hazard));
}

std::string Machine::fail_at(const Command& some) const {
  evidence_.failed_command = some.offset;
  return place_of(some);
}

std::string Machine::place_of(const Command& some) const {
  return fmt::format("{:#06x} {}", some.offset, disassemble(some, npu.product));
}

}  // namespace tosafuzz::npu_sim
