#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>
#include <utility>

// What every function of the library throws.
namespace tosafuzz {

enum class ErrorKind : uint8_t {
  kBadInput,       // Wrong usage, or a file that cannot be read or written.
  kInvalid,        // The graph meets an ERROR_IF of the specification.
  kUnpredictable,  // The graph and its inputs fail a REQUIRE or a level limit.
  kUnsupported,    // Legal, but not implemented or not modelled here.
  kBadStream,      // A command stream that no NPU could run.
  kLostIo,         // A compiled model lacks an input or an output of its graph.
  kCrash,          // Another program died.
  kTimeout,        // Another program did not finish.
  kInternal,       // A fault of tosafuzz itself, or of the target.
};

/// A kind, with a label that is the same for every error of one cause and so can be counted.
struct Cause {
  // NOLINTNEXTLINE(google-explicit-constructor): most errors need no label.
  constexpr Cause(ErrorKind error_kind, std::string_view text = {}) : kind(error_kind), label(text) {}
  ErrorKind kind;
  std::string_view label;
};

class Error : public std::exception {
 public:
  Error(Cause cause, std::string message) : kind_(cause.kind), label_(cause.label), message_(std::move(message)) {}

  ErrorKind kind() const { return kind_; }
  const std::string& label() const { return label_; }
  const std::string& message() const { return message_; }
  const char* what() const noexcept override { return message_.c_str(); }

  /// The same error, with "`place`: " before its message.
  Error in(std::string_view place) const;

 private:
  ErrorKind kind_;
  std::string label_;
  std::string message_;
};

}  // namespace tosafuzz
