#pragma once

#include "formats/array.h"
#include "formats/stream.h"

namespace tosafuzz::formats {

bool is_npy(ByteView file);

/// Reads NumPy's .npy format, versions 1 to 3, in either byte order and either axis order. Throws kBadInput.
Array parse_npy(ByteView file);

struct NpyHeader {
  NumberType type;
  Shape shape;
  /// Whether the rest of the stream is exactly the elements, little-endian and row-major.
  bool is_plain = false;
};

/// Reads the start of a .npy file, and leaves the stream at its data. Throws kBadInput.
NpyHeader read_npy_header(const Stream& stream);

/// Reads one that holds a single byte string, with any zeros at its end, or an array of bytes.
Bytes parse_npy_bytes(ByteView file);

/// The pickle in one that holds Python objects. It points into `file`.
ByteView npy_pickle(ByteView file);

Bytes write_npy(NumberType type, const Shape& shape, ByteView data);

}  // namespace tosafuzz::formats
