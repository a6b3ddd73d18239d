#pragma once

#include <memory>
#include <optional>

#include "storage/encoding/column_parts.h"

// Columns whose values are an integer stream: integers themselves, and floats that are exactly an
// integer divided by a power of ten.
namespace asofdb::encoding {

// Nothing if the values are of neither kind.
std::optional<Candidate> encode_numbers(const ColumnInput& input);

std::shared_ptr<const ColumnData> open_numbers(ByteReader& in, const ColumnHeader& header);

}  // namespace asofdb::encoding
