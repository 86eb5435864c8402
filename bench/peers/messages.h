#pragma once

#include <stdexcept>

#include "formats/bytes.h"

// A request to a peer's server is a list of fields: a command, then its arguments. The answer is "+" and the results,
// or "-" and what went wrong. Each field is a length of 8 bytes and then the bytes; so is the message as a whole.
//
// Any command but "time" does a piece of work once, and gives its results. "time N" does that again N times, and gives
// the CPU seconds as text.
namespace tosafuzz::bench {

inline void append_field(Bytes& message, ByteView field) {
  append_le(message, field.size(), 8);
  message.insert(message.end(), field.begin(), field.end());
}

/// Throws std::length_error if the message is cut short.
inline std::vector<ByteView> fields_of(ByteView message) {
  std::vector<ByteView> fields;
  while (!message.empty()) {
    if (message.size() < 8 || load<uint64_t>(message.data()) > message.size() - 8) {
      throw std::length_error("a message to or from a peer is cut short");
    }
    fields.push_back(message.subspan(8, load<uint64_t>(message.data())));
    message = message.subspan(8 + fields.back().size());
  }
  return fields;
}

}  // namespace tosafuzz::bench
