#pragma once

#include <optional>

#include "storage/encoding/column_parts.h"

// The encodings that open as a vector: constant, plain and compressed text.
namespace asofdb::encoding {

// Nothing unless all rows are NULL, or all have the same bits.
std::optional<Candidate> encode_constant(const ColumnInput& input);

// Plain, or compressed where the values are strings and that saves enough.
Candidate encode_flat(const ColumnInput& input);

Vector open_flat(ByteReader& in, const ColumnHeader& header);

}  // namespace asofdb::encoding
