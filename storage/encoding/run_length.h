#pragma once

#include "storage/encoding/integer_stream.h"

// Each run of equal offsets as the offset and its length.
namespace asofdb::encoding {

size_t count_runs(std::span<const uint64_t> offsets);
void write_runs(std::span<const uint64_t> offsets, ByteWriter& out);
std::unique_ptr<IntegerStream> open_runs(ByteReader& in, IntegerScale scale, uint32_t count);

}  // namespace asofdb::encoding
