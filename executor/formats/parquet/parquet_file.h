#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "executor/formats/input_file.h"
#include "executor/formats/parquet/file_column.h"
#include "storage/encoding/column_data.h"

namespace asofdb::parquet {

// A Parquet file whose footer has been read and checked. Immutable and thread-safe. It keeps the
// file open.
class ParquetFile {
 public:
  // Blocks.
  ParquetFile(const DataFile& file, Nanoseconds nanoseconds);
  // For a file that a client has sent.
  ParquetFile(PodArray<char> contents, Nanoseconds nanoseconds);

  const std::vector<FileColumn>& columns() const { return columns_; }
  const std::vector<RowGroup>& row_groups() const { return footer_.row_groups; }
  // For messages.
  std::string description() const;

  // Blocks. The pages of one column in one row group.
  PodArray<char> read_chunk(const RowGroup& group, const FileColumn& column,
                            MemoryPool* pool) const;
  // False if statistics show that no row of the group passes.
  bool may_match(const RowGroup& group, const FileColumn& column, const ColumnFilter& filter) const;

 private:
  PodArray<char> read(uint64_t offset, uint64_t size, MemoryPool* pool) const;
  void read_footer(Nanoseconds nanoseconds);
  size_t read_schema(Nanoseconds nanoseconds);

  // Null if `contents_` has the bytes.
  std::shared_ptr<const InputFile> file_;
  PodArray<char> contents_;
  uint64_t size_;
  Footer footer_;
  std::vector<FileColumn> columns_;
};

}  // namespace asofdb::parquet
