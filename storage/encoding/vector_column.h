#pragma once

#include <memory>

#include "storage/encoding/column_data.h"

// Columns that are not encoded: those of a table's tail, and the constant that stands for a column
// added after a block was written (Vector::constant). Vectors may have any shape.
namespace asofdb {

// Shares the vector's memory.
std::shared_ptr<const ColumnData> wrap_vector(Vector values);

ColumnStats compute_stats(const Vector& values);

}  // namespace asofdb
