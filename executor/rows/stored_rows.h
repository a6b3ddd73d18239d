#pragma once

#include <vector>

#include "executor/rows/batch_list.h"

namespace asofdb {

// Rows are numbered in 32 bits.
constexpr size_t max_stored_rows = 4'000'000'000;

// Any number of rows as one batch, for reading by row number. Columns are flat, but for strings
// with few distinct values, which are dictionaries. Vectors taken from them may outlive the charge.
struct StoredRows {
  Batch batch;
  std::vector<MemoryCharge> charges;
};

// Joins the batches, whose columns have these types, freeing each column as it is copied. Throws
// 54000 for more rows than 32 bits can number.
Task<StoredRows> store_rows(BatchList list, std::vector<Type> types, OperatorContext context);

}  // namespace asofdb
