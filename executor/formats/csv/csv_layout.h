#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "executor/formats/csv/csv_options.h"
#include "executor/formats/csv/row_shapes.h"
#include "executor/formats/records/chunker.h"

namespace asofdb {

// Where the table lies in one file.
struct CsvLayout {
  std::string path;
  Dialect dialect;
  // Whether blanks around text that is not quoted are padding.
  bool trims = false;
  // Whether the writer quotes every field, and so has only "" for NULL.
  bool quotes_all = false;
  // Where the names end, or zero.
  uint64_t header_line = 0;
  uint64_t first_data_line = 1;
  // Of the fields in order. None if the file has no rows at all.
  std::vector<std::string> names;
  TableShape shape;
  // The lines above the table, sorted. They recur where a logger restarted or files were joined.
  std::vector<std::string> heading;
  // Where each name lies in its line, if spaces align the columns.
  std::vector<Extent> extents;
};

// `start` is the text of the file from `first_line` on.
CsvLayout detect_layout(std::string path, std::string_view start, uint64_t first_line,
                        const CsvOptions& options);

}  // namespace asofdb
