#include "npu_sim/isa/weight_codec.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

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

  size_t left() const { return 8 * bytes_.size() - position_; }
  void skip_to_byte() { position_ = (position_ + 7) / 8 * 8; }

  /// Up to 16 bits.
  uint32_t take(uint32_t count) {
    const size_t byte = position_ / 8;
    uint32_t word = 0;
    if (byte + 4 <= bytes_.size()) {
      word = load<uint32_t>(&bytes_[byte]);
    } else if (count > left()) {
      bad_stream("the weight stream ends inside a slice");
    } else if (count > 0) {
      word = load_le(&bytes_[byte], static_cast<int>(bytes_.size() - byte));
    }
    const uint32_t value = word >> position_ % 8 & ((1U << count) - 1);
    position_ += count;
    return value;
  }

 private:
  ByteView bytes_;
  size_t position_ = 0;
};

class BitWriter {
 public:
  void put(uint32_t value, uint32_t count) {
    pending_ |= uint64_t{value} << filled_;
    for (filled_ += count; filled_ >= 8; filled_ -= 8, pending_ >>= 8) bytes_.push_back(static_cast<uint8_t>(pending_));
  }

  /// Pads with ones.
  Bytes finish() && {
    if (filled_ > 0) put(0xFF >> filled_, 8 - filled_);
    bytes_.resize(round_up(std::ssize(bytes_), 16), 0xFF);
    return std::move(bytes_);
  }

 private:
  Bytes bytes_;
  uint64_t pending_ = 0;
  uint32_t filled_ = 0;
};

/// The indices or the run lengths of one slice. A number's quotient comes one round before its remainder.
class Numbers {
 public:
  void begin(size_t count, uint32_t remainder_bits) {
    values_.clear();
    count_ = count;
    remainder_bits_ = remainder_bits;
    complete_ = 0;
    running_ = 0;
  }

  /// Counts those past the slice's end too, as the balance of the two kinds does.
  int64_t quotients() const { return std::ssize(values_); }
  bool wants_quotients() const { return values_.size() < count_; }
  bool done() const { return complete_ == count_; }
  uint32_t operator[](size_t i) const { return values_[i]; }

  void step(uint32_t amount, bool completes) {
    running_ += amount;
    if (running_ > kMaxQuotient) bad_stream("the weight stream has a quotient above {}", kMaxQuotient);
    if (!completes) return;
    values_.push_back(running_);
    running_ = 0;
  }

  void read_remainders(BitReader& bits, size_t up_to) {
    for (up_to = std::min(up_to, count_); complete_ < up_to; ++complete_) {
      values_[complete_] = values_[complete_] << remainder_bits_ | bits.take(remainder_bits_);
    }
  }

 private:
  static constexpr uint32_t kMaxQuotient = 1 << 22;  // Keeps a whole number within 32 bits.

  std::vector<uint32_t> values_;
  size_t count_ = 0;
  size_t complete_ = 0;
  uint32_t remainder_bits_ = 0;
  uint32_t running_ = 0;
};

class Decoder {
 public:
  Decoder(ByteView stream, size_t most) : bits_(stream), most_(most) {}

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

    const uint32_t flags = index_part && !s.plain ? bits_.take(12) : 0;
    if (run_part) {
      const uint32_t ones = bits_.take(s.run_steps);
      for (uint32_t i = 0; i < s.run_steps; ++i) runs_.step(ones >> i & 1, (ones >> i & 1) == 0);
    }
    for (uint32_t i = 0; index_part && i < s.index_steps; ++i) {
      const uint32_t amount = (flags >> i & 1) != 0 ? 1 + bits_.take(1) : 0;
      indices_.step(amount, amount < 2 || s.truncated);
    }
    indices_.read_remainders(bits_, known_indices);
    runs_.read_remainders(bits_, known_runs);
  }

  int16_t weight_at(uint32_t index) const {
    const uint32_t code = index < palette_size_ ? palette_[index] : index - palette_size_ + offset_;
    if (code > code_of(-kMaxWeight)) bad_stream("the weight stream holds a weight beyond {}", kMaxWeight);
    return weight_of(code);
  }

  void slice(uint32_t run_divisor) {
    const Slice s = read_header(run_divisor);
    size_t total = weights_.size() + s.count;
    const auto make_room = [&] {
      if (total > most_) bad_stream("the weight stream holds more than the {} weights that are needed", most_);
      weights_.resize(total);
    };
    size_t at = weights_.size();
    if (s.plain && !s.has_runs) {
      // The rounds then hold nothing but remainders, one after another.
      make_room();
      while (at < total) weights_[at++] = weight_at(bits_.take(s.index_bits));
      return;
    }
    while (!indices_.done() || !runs_.done()) read_round(s);

    const size_t leading_runs = s.has_runs && s.new_palette ? 1 : 0;
    for (size_t i = 0; s.has_runs && i < s.count + leading_runs; ++i) total += runs_[i];
    make_room();
    if (leading_runs > 0) at += runs_[0];
    for (size_t i = 0; i < s.count; ++i) {
      weights_[at++] = weight_at(indices_[i]);
      if (s.has_runs) at += runs_[i + leading_runs];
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
};

}  // namespace

std::vector<int16_t> decode_weights(ByteView stream, size_t most) { return Decoder(stream, most).decode(); }

Bytes encode_weights(std::span<const int16_t> weights) {
  BitWriter bits;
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
