#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "executor/formats/parquet/parquet_file.h"
#include "executor/pipeline/pipeline.h"

namespace asofdb::parquet {

// A row group to read, and the columns of its file that are wanted.
struct WantedGroup {
  std::shared_ptr<const ParquetFile> file;
  const RowGroup* group;
  std::vector<const FileColumn*> columns;
};

// Each row group is a morsel.
std::shared_ptr<Source> make_row_group_source(std::vector<WantedGroup> groups, QueryContext& query);

}  // namespace asofdb::parquet
