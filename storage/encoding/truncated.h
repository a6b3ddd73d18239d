#pragma once

#include "storage/encoding/integer_stream.h"

// Offsets in the fewest whole bytes that hold the greatest: 0, 1, 2, 4 or 8.
namespace asofdb::encoding {

size_t truncated_width(uint64_t last_offset);
void write_truncated(std::span<const uint64_t> offsets, const IntegerScale& scale, ByteWriter& out);
std::unique_ptr<IntegerStream> open_truncated(ByteReader& in, IntegerScale scale, uint32_t count);

}  // namespace asofdb::encoding
