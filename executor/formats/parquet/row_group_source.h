#pragma once

#include <memory>
#include <vector>

#include "executor/formats/file_format.h"
#include "executor/formats/parquet/parquet_file.h"

namespace asofdb::parquet {

struct WantedRows {
  std::shared_ptr<const ParquetFile> file;
  std::vector<FileColumn> columns;
  std::vector<const RowGroup*> groups;
};

// Each row group is a part. Its worker suspends while the system caches the wanted chunks, and
// then reads one page of each at a time. Throws 0A000 if a column is not supported.
std::unique_ptr<PartFeed> feed_of_row_groups(WantedRows wanted, QueryContext& query);

}  // namespace asofdb::parquet
