#pragma once

#include <cstdint>
#include <optional>

#include "storage/encoding/byte_io.h"
#include "storage/encoding/column_codec.h"

// What the encodings of whole columns share.
namespace asofdb::encoding {

// A column to encode.
struct ColumnInput {
  // Flat, with a validity bitmap only if it has a NULL.
  Vector values;
  MemoryPool* pool;
  std::optional<Encoding> forced;
};

// A whole column in one encoding.
struct Candidate {
  Encoding encoding;
  ByteWriter bytes;

  // Writes the header, and the NULL bitmap unless the encoding has its own way with NULLs.
  static Candidate start(Encoding encoding, const ColumnInput& input);
};

// The header of a column that is being opened.
struct ColumnHeader {
  Encoding encoding;
  Type type;
  uint32_t rows;
  bool has_nulls;
  // In place. Null without NULLs, and for constants and dictionaries.
  const uint64_t* validity;

  static ColumnHeader read(ByteReader& in, Type type, uint32_t rows);
};

// Applies what a filter says of NULLs, from bit `begin` of `validity`, which may be null. Returns
// whether the filter has values to test too.
bool filter_nulls(const ColumnFilter& filter, const uint64_t* validity, uint32_t begin,
                  uint32_t count, uint64_t* mask);

}  // namespace asofdb::encoding
