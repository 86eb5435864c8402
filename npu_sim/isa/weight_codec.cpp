#include "npu_sim/isa/weight_codec.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "npu_sim/isa/npu.h"

namespace tosafuzz::npu_sim {
namespace {

// Values of a slice's two divisor fields that are not divisors.
constexpr uint32_t kNoRuns = 6;
constexpr uint32_t kEndOfStream = 7;
constexpr uint32_t kPlainIndices = 7;

constexpr size_t kMaxSliceWeights = 32767;

// A weight's code is its magnitude, then its sign as the lowest bit.
uint32_t code_of(int weight) { return std::abs(weight) << 1 | (weight < 0 ? 1 : 0); }
int16_t weight_of(uint32_t code) {
  const auto magnitude = static_cast<int>(code >> 1);
  return static_cast<int16_t>((magnitude ^ -static_cast<int>(code & 1)) + static_cast<int>(code & 1));
}

/// Bits are taken from the low end of each byte.
class BitReader {
 public:
  explicit BitReader(ByteView bytes) : bytes_(bytes) {}

  /// For a reader that checks the room itself: 57 bits or more from a position that has 64 left.
  uint64_t peek_at(size_t position) const { return load<uint64_t>(&bytes_[position / 8]) >> position % 8; }
  /// All 64 bits from a position that has 128 left.
  uint64_t whole_word_at(size_t position) const {
    return peek_at(position) | uint64_t{bytes_[position / 8 + 8]} << 1 << (63 - position % 8);
  }
  size_t position() const { return position_; }
  size_t left() const { return 8 * bytes_.size() - position_; }
  void skip_to_byte() { position_ = (position_ + 7) / 8 * 8; }

  /// The next 57 bits or more, with zeros past the end.
  uint64_t peek() const {
    const size_t byte = position_ / 8;
    if (byte + 8 <= bytes_.size()) return load<uint64_t>(&bytes_[byte]) >> position_ % 8;
    return left() == 0 ? 0 : load_le(&bytes_[byte], static_cast<int>(bytes_.size() - byte)) >> position_ % 8;
  }

  void skip(size_t count) {
    if (count > left()) bad_stream("the weight stream ends inside a slice");
    position_ += count;
  }

  /// Up to 16 bits.
  uint32_t take(uint32_t count) {
    const uint32_t value = peek() & ((1U << count) - 1);
    skip(count);
    return value;
  }

 private:
  ByteView bytes_;
  size_t position_ = 0;
};

class BitWriter {
 public:
  explicit BitWriter(size_t most_bits) : bytes_(most_bits / 8 + sizeof pending_) {}

  void put(uint32_t value, uint32_t count) {
    pending_ |= uint64_t{value} << filled_;
    filled_ += count;
    if (filled_ < 32) return;
    store(&bytes_[size_], pending_);
    size_ += 4;
    pending_ >>= 32;
    filled_ -= 32;
  }

  /// Pads with ones.
  Bytes finish() && {
    store(&bytes_[size_], pending_ | UINT64_MAX << filled_);
    bytes_.resize(size_ + divide_up(filled_, 8));
    bytes_.resize(round_up(std::ssize(bytes_), 16), 0xFF);
    return std::move(bytes_);
  }

 private:
  Bytes bytes_;
  size_t size_ = 0;
  uint64_t pending_ = 0;
  uint32_t filled_ = 0;
};

/// A round has at most this many steps of each kind. Each adds to a quotient, and may complete it.
constexpr size_t kRoundSteps = 12;

/// What four steps come to. Looking that up takes no branch that depends on the weights.
struct FourSteps {
  std::array<int32_t, 4> quotients{};
  uint8_t completed = 0;
  uint8_t rest = 0;  // Of the quotient that is left open.
  uint8_t second_bits = 0;

  constexpr void step(uint32_t amount, bool completes) {
    rest += amount;
    if (completes) quotients[completed++] = std::exchange(rest, 0);
  }
};

/// By their four bits: a one adds 1, and a zero completes.
constexpr auto kRunSteps = [] {
  std::array<FourSteps, 16> table;
  for (uint32_t ones = 0; ones < table.size(); ++ones) {
    for (int i = 0; i < 4; ++i) table[ones].step(ones >> i & 1, (ones >> i & 1) == 0);
  }
  return table;
}();

/// By their four flags, the stream's next four bits, and whether the slice is truncated. A flag adds 1 and a second
/// bit, and only adding 2 leaves a quotient open.
constexpr auto kIndexSteps = [] {
  std::array<FourSteps, 512> table;
  for (uint32_t key = 0; key < table.size(); ++key) {
    FourSteps& steps = table[key];
    for (int i = 0; i < 4; ++i) {
      const uint32_t amount = (key >> i & 1) != 0 ? 1 + (key >> (4 + steps.second_bits++) & 1) : 0;
      steps.step(amount, amount < 2 || key >= 256);
    }
  }
  return table;
}();

/// The same with the four quotients in 16 bits each, for slices without runs.
struct PackedSteps {
  uint64_t quotients = 0;
  uint8_t completed = 0;
  uint8_t rest = 0;
  uint8_t keeps_open = 0;  // All ones if no quotient is completed.
};

constexpr auto kPackedSteps = [] {
  std::array<PackedSteps, kIndexSteps.size()> table;
  for (size_t key = 0; key < table.size(); ++key) {
    const FourSteps& steps = kIndexSteps[key];
    table[key] = {0, steps.completed, steps.rest, steps.completed == 0 ? uint8_t{255} : uint8_t{0}};
    for (int i = 0; i < 4; ++i) table[key].quotients |= static_cast<uint64_t>(steps.quotients[i]) << 16 * i;
  }
  return table;
}();

/// For each width that an index's remainder can have, two remainders moved 16 bits apart.
constexpr auto kRemainderPairs = [] {
  std::array<std::array<uint32_t, 1024>, 6> table{};
  for (uint32_t width = 0; width < table.size(); ++width) {
    for (uint32_t two = 0; two < 1U << 2 * width; ++two) table[width][two] = two % (1U << width) | two >> width << 16;
  }
  return table;
}();

/// The indices or the run lengths of one slice. A number's quotient comes one round before its remainder.
class Numbers {
 public:
  void begin(size_t count, uint32_t remainder_bits) {
    // A round writes as much as it might need.
    quotients_.assign(count + kRoundSteps, 0);
    remainders_.resize(count + kRoundSteps);
    count_ = count;
    remainder_bits_ = remainder_bits;
    known_ = complete_ = 0;
    running_ = 0;
  }

  /// Counts those past the slice's end too, as the balance of the two kinds does.
  int64_t quotients() const { return static_cast<int64_t>(known_); }
  bool wants_quotients() const { return known_ < count_; }
  bool done() const { return complete_ == count_; }

  void add(const FourSteps& steps) {
    const std::array<int32_t, 4> four = steps.quotients;
    int32_t* next = &quotients_[known_];
    for (size_t i = 0; i < four.size(); ++i) next[i] = four[i];
    next[0] = four[0] + running_;
    known_ += steps.completed;
    running_ = (steps.completed == 0 ? running_ : 0) + steps.rest;
    if (running_ > kMaxQuotient) bad_stream("the weight stream has a quotient above {}", kMaxQuotient);
  }

  /// At most a round's worth.
  void read_remainders(BitReader& bits, size_t up_to) {
    const uint32_t width = remainder_bits_;
    up_to = std::min(up_to, count_);
    for (int half = 0; half < 2; ++half) {
      uint64_t word = bits.peek();
#pragma GCC unroll 6
      for (size_t i = 0; i < kRoundSteps / 2; ++i, word >>= width) {
        remainders_[complete_ + i] = word & ((1U << width) - 1);
      }
      const size_t count = std::min(up_to - complete_, kRoundSteps / 2);
      bits.skip(count * width);
      complete_ += count;
    }
  }

  /// Reads the rounds of a slice that has indices alone, as Decoder::read_round() would. It leaves those near the end
  /// of the slice or of the stream, and any after a quotient that is unusually large.
  void read_index_rounds(BitReader& bits, bool truncated) {
    constexpr size_t kRoom = 256;
    constexpr uint32_t kUsualQuotient = 200;
    if (bits.left() < kRoom) return;
    const PackedSteps* table = &kPackedSteps[truncated ? 256 : 0];
    const uint32_t width = remainder_bits_;
    const uint32_t* pairs = kRemainderPairs[width].data();
    const uint64_t pair_mask = (uint64_t{1} << 2 * width) - 1;
    const BitReader from = bits;
    const size_t last = from.position() + from.left() - kRoom, count = count_;
    narrow_.resize(count + kRoundSteps);
    uint16_t* const quotients = narrow_.data();
    uint16_t* const remainders = remainders_.data();
    size_t at = from.position(), known = 0, complete = 0;
    uint32_t running = 0;
    while (known < count && at <= last && running < kUsualQuotient) {
      const size_t waiting = known - complete;
      uint64_t flags = from.peek_at(at);
      uint64_t second_bits = flags >> kRoundSteps;
      at += kRoundSteps;
#pragma GCC unroll 3
      for (size_t i = 0; i < kRoundSteps; i += 4, flags >>= 4) {
        const PackedSteps& steps = table[(second_bits & 15) << 4 | (flags & 15)];
        const uint64_t four = steps.quotients + running;
        std::memcpy(quotients + known, &four, sizeof four);
        known += steps.completed;
        running = (running & steps.keeps_open) + steps.rest;
        // Each flag has a second bit. The next round waits for this count, which a table in memory would delay.
        const uint64_t used = uint64_t{0x4332322132212110} >> 4 * (flags & 15) & 15;
        second_bits >>= used;
        at += used;
      }
      // Twelve remainders of up to five bits fit a word.
      const uint64_t twelve = from.whole_word_at(at);
#pragma GCC unroll 6
      for (size_t i = 0; i < kRoundSteps; i += 2) {
        std::memcpy(remainders + complete + i, &pairs[twelve >> i * width & pair_mask], sizeof *pairs);
      }
      at += waiting * width;
      complete += waiting;
    }
    std::copy_n(quotients, known, quotients_.begin());
    bits.skip(at - from.position());
    known_ = known;
    complete_ = complete;
    running_ = static_cast<int32_t>(running);
  }

  /// For numbers that have no quotients.
  void read_all_remainders(BitReader& bits) {
    while (!done()) read_remainders(bits, complete_ + kRoundSteps);
  }

  /// Puts the numbers together, once they are done.
  std::span<const int32_t> finish() {
    const std::span<int32_t> numbers(quotients_.data(), count_);
    const uint32_t width = remainder_bits_;
    for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = numbers[i] << width | remainders_[i];
    return numbers;
  }

 private:
  static constexpr int32_t kMaxQuotient = 1 << 22;  // Keeps a whole number within 32 bits.

  std::vector<int32_t> quotients_;
  std::vector<uint16_t> narrow_;  // Quotients, for read_index_rounds().
  std::vector<uint16_t> remainders_;
  size_t count_ = 0;
  size_t known_ = 0;
  size_t complete_ = 0;
  uint32_t remainder_bits_ = 0;
  int32_t running_ = 0;
};

class Decoder {
 public:
  Decoder(ByteView stream, size_t most) : bits_(stream), most_(most) {
    // Most streams take more than a bit for each weight.
    weights_.reserve(std::min(most, 8 * stream.size()));
  }

  std::vector<int16_t> decode() {
    while (bits_.left() >= 3) {
      if (const uint32_t run_divisor = bits_.take(3); run_divisor == kEndOfStream) {
        bits_.skip_to_byte();
      } else {
        slice(run_divisor);
      }
    }
    return std::move(weights_);
  }

 private:
  struct Slice {
    size_t count;
    bool has_runs;
    bool plain;
    bool truncated;
    bool new_palette;
    uint32_t index_bits;   // In a remainder.
    uint32_t run_steps;    // In one round.
    uint32_t index_steps;  // Likewise.
  };

  void read_palette() {
    offset_ = bits_.take(5);
    const uint32_t last = bits_.take(5);
    palette_size_ = last == 0 ? 0 : last + 1;
    width_ = bits_.take(3) + 2;
    for (uint32_t i = 0; i < palette_size_; ++i) palette_[i] = bits_.take(width_);
    meanings_.clear();
  }

  Slice read_header(uint32_t run_divisor) {
    Slice s{.count = bits_.take(15) + size_t{1}, .has_runs = run_divisor != kNoRuns};
    const uint32_t index_divisor = bits_.take(3);
    s.truncated = bits_.take(1) != 0;
    s.new_palette = bits_.take(1) != 0;
    if (s.new_palette) read_palette();
    if (width_ == 0) bad_stream("the weight stream's first slice has no palette");
    if ((s.has_runs && run_divisor > 3) || index_divisor == 6) bad_stream("the weight stream has a reserved divisor");

    s.plain = index_divisor == kPlainIndices;
    s.index_bits = index_divisor;
    if (s.plain) s.index_bits = palette_size_ > 0 ? std::bit_width(palette_size_ - 1) : width_;
    s.run_steps = run_divisor == 3 ? 8 : 12;
    s.index_steps = s.plain && s.index_bits > 5 ? 8 : 12;
    indices_.begin(s.count, s.index_bits);
    runs_.begin(s.has_runs ? s.count + (s.new_palette ? 1 : 0) : 0, run_divisor);
    return s;
  }

  void read_round(const Slice& s) {
    const int64_t known_indices = indices_.quotients();
    const int64_t known_runs = runs_.quotients();
    const bool index_part = indices_.wants_quotients() && (!s.has_runs || known_indices - known_runs < 8);
    const bool run_part = runs_.wants_quotients() && known_indices >= known_runs;

    const uint32_t flags = index_part && !s.plain ? bits_.take(kRoundSteps) : 0;
    if (run_part) {
      const uint32_t ones = bits_.take(s.run_steps);
      for (uint32_t i = 0; i < s.run_steps; i += 4) runs_.add(kRunSteps[ones >> i & 15]);
    }
    if (index_part) {
      const uint64_t second_bits = bits_.peek();
      uint32_t used = 0;
      for (uint32_t i = 0; i < s.index_steps; i += 4) {
        const FourSteps& steps =
            kIndexSteps[(s.truncated ? 256 : 0) | (second_bits >> used & 15) << 4 | (flags >> i & 15)];
        indices_.add(steps);
        used += steps.second_bits;
      }
      bits_.skip(used);
    }
    indices_.read_remainders(bits_, known_indices);
    if (s.has_runs) runs_.read_remainders(bits_, known_runs);
  }

  /// Checks the indices, and makes `meanings_` cover them if it is wanted.
  void learn(std::span<const int32_t> indices, bool wants_meanings) {
    const auto code_at = [&](uint32_t index) {
      return index < palette_size_ ? palette_[index] : index - palette_size_ + offset_;
    };
    // All their bits together are quicker to find than the greatest index, and mostly do as well.
    int32_t most = 0;
    for (const int32_t index : indices) most |= index;
    if (code_at(most) > code_of(-kMaxWeight)) most = std::ranges::max(indices);
    if (code_at(most) > code_of(-kMaxWeight)) bad_stream("the weight stream holds a weight beyond {}", kMaxWeight);
    while (wants_meanings && std::ssize(meanings_) <= most) meanings_.push_back(weight_of(code_at(meanings_.size())));
  }

  void slice(uint32_t run_divisor) {
    const Slice s = read_header(run_divisor);
    // The rounds would then hold nothing but remainders, one after another.
    if (s.plain && !s.has_runs) indices_.read_all_remainders(bits_);
    if (!s.plain && !s.has_runs) indices_.read_index_rounds(bits_, s.truncated);
    while (!indices_.done() || !runs_.done()) read_round(s);
    const std::span<const int32_t> indices = indices_.finish();
    const std::span<const int32_t> runs = runs_.finish();

    size_t at = weights_.size();
    size_t total = at + s.count;
    for (const int32_t run : runs) total += run;
    if (total > most_) bad_stream("the weight stream holds more than the {} weights that are needed", most_);
    weights_.resize(total);
    const bool is_direct = palette_size_ == 0 && !s.has_runs;
    learn(indices, !is_direct);
    if (is_direct) {
      std::ranges::transform(indices, &weights_[at],
                             [offset = offset_](int32_t index) { return weight_of(index + offset); });
      return;
    }
    if (!s.has_runs) {
      std::ranges::transform(indices, &weights_[at],
                             [meanings = meanings_.data()](int32_t index) { return meanings[index]; });
      return;
    }
    const size_t leading_runs = s.new_palette ? 1 : 0;
    if (leading_runs > 0) at += runs[0];
    for (size_t i = 0; i < s.count; ++i) {
      weights_[at++] = meanings_[indices[i]];
      at += runs[i + leading_runs];
    }
  }

  BitReader bits_;
  size_t most_;
  std::vector<int16_t> weights_;
  Numbers indices_;
  Numbers runs_;
  // These carry over from slice to slice.
  std::array<uint32_t, 32> palette_{};
  uint32_t palette_size_ = 0;
  uint32_t offset_ = 0;
  uint32_t width_ = 0;
  std::vector<int16_t> meanings_;  // The weight for each index, as far as they have been needed.
};

}  // namespace

std::vector<int16_t> decode_weights(ByteView stream, size_t most) { return Decoder(stream, most).decode(); }

Bytes encode_weights(std::span<const int16_t> weights) {
  constexpr size_t kHeaderBits = 36;
  BitWriter bits(9 * weights.size() + kHeaderBits * (weights.size() / kMaxSliceWeights + 2));
  while (!weights.empty()) {
    const auto slice = weights.first(std::min(weights.size(), kMaxSliceWeights));
    weights = weights.subspan(slice.size());
    uint32_t used = 3;
    for (const int16_t weight : slice) used |= code_of(weight);
    if (used > code_of(-kMaxWeight)) fail(ErrorKind::kInternal, "a weight is beyond {}", kMaxWeight);
    const uint32_t width = std::bit_width(used);

    bits.put(kNoRuns, 3);
    bits.put(slice.size() - 1, 15);
    bits.put(kPlainIndices, 3);
    bits.put(0b10, 2);  // Not truncated; a new palette,
    bits.put(0, 10);    // with offset 0 and no entries.
    bits.put(width - 2, 3);
    for (const int16_t weight : slice) bits.put(code_of(weight), width);
  }
  bits.put(kEndOfStream, 3);
  return std::move(bits).finish();
}

}  // namespace tosafuzz::npu_sim
