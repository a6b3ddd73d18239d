#pragma once

#include <memory>
#include <optional>

#include "storage/encoding/column_parts.h"

// A column as its distinct values in SQL order, and a code for each row. A filter becomes ranges of
// codes. Strings are read as dictionary vectors; values of fixed width, as flat ones.
namespace asofdb::encoding {

// Nothing if every row is NULL or, unless forced, if there are more than `max_entries` values.
std::optional<Candidate> encode_dictionary(const ColumnInput& input, uint32_t max_entries);

std::shared_ptr<const ColumnData> open_dictionary(ByteReader& in, const ColumnHeader& header);

}  // namespace asofdb::encoding
