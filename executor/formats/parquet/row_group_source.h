#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "executor/formats/file_format.h"
#include "executor/formats/parquet/parquet_file.h"

namespace asofdb::parquet {

// A row group to read, and the columns of its file that are wanted.
struct WantedGroup {
  std::shared_ptr<const ParquetFile> file;
  const RowGroup* group;
  std::vector<const FileColumn*> columns;
};

// Each row group is a part.
std::unique_ptr<PartFeed> feed_of_row_groups(std::vector<WantedGroup> groups, QueryContext& query);

}  // namespace asofdb::parquet
