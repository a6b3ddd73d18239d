#pragma once

#include <vector>

#include "executor/formats/parquet/file_column.h"

namespace asofdb::parquet {

// The columns that a footer describes. Throws 22P04 if its schema is damaged, and 54000 if that
// nests too deeply.
std::vector<FileColumn> read_schema(const Footer& footer, Nanoseconds nanoseconds);

}  // namespace asofdb::parquet
