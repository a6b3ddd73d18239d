#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "executor/formats/input_file.h"
#include "executor/formats/parquet/file_column.h"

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
  const Footer& footer() const { return footer_; }
  const std::vector<RowGroup>& row_groups() const { return footer_.row_groups; }
  // For messages.
  std::string description() const;

  // Blocks. Throws 22P04 past the end of the file.
  void read_at(uint64_t offset, std::span<char> out) const;
  // Blocks until the system has cached the chunk, or the start of a very large one.
  void prefetch(const ChunkMetadata& chunk) const;

 private:
  void read_footer(Nanoseconds nanoseconds);
  void check_row_groups() const;

  // Null if `contents_` has the bytes.
  std::shared_ptr<const InputFile> file_;
  PodArray<char> contents_;
  uint64_t size_;
  Footer footer_;
  std::vector<FileColumn> columns_;
};

}  // namespace asofdb::parquet
