#include "executor/formats/parquet/parquet_file.h"

#include <algorithm>

#include "common/memory/heap.h"
#include "executor/formats/parquet/page_reader.h"
#include "executor/formats/parquet/schema.h"

namespace asofdb::parquet {
namespace {

constexpr int64_t max_group_rows = int64_t{1} << 32;

void check_chunk(const RowGroup& group, const Leaf& leaf, uint64_t file_size) {
  const ColumnChunk& chunk = group.columns[leaf.chunk];
  // These are refused only if they are read.
  if (!chunk.__isset.metadata || !chunk.other_file.empty()) return;
  const int64_t entries = chunk.metadata.value_count;
  expect_valid(
      leaf.greatest.repetition > 0 ? entries >= group.row_count : entries == group.row_count,
      "a column does not fit its row group");
  expect_valid(static_cast<uint64_t>(chunk.metadata.compressed_size) <= file_size,
               "it refers to bytes past its end");
}

}  // namespace

ParquetFile::ParquetFile(const DataFile& file, Nanoseconds nanoseconds)
    : file_(file.open()), size_(file_->size()) {
  read_footer(nanoseconds);
}

ParquetFile::ParquetFile(PodArray<char> contents, Nanoseconds nanoseconds)
    : contents_(std::move(contents)), size_(contents_.size()) {
  read_footer(nanoseconds);
}

std::string ParquetFile::description() const {
  return file_ ? fmt::format("file \"{}\"", file_->path()) : "the COPY data";
}

void ParquetFile::read_at(uint64_t offset, std::span<char> out) const {
  expect_valid(offset <= size_ && out.size() <= size_ - offset, "it refers to bytes past its end");
  if (file_) return file_->read_at(offset, out);
  std::copy_n(contents_.data() + offset, out.size(), out.data());
}

void ParquetFile::prefetch(const ChunkMetadata& chunk) const {
  constexpr uint64_t max_bytes = uint64_t{16} << 20;
  const auto offset = static_cast<uint64_t>(chunk_offset(chunk));
  if (!file_ || offset >= size_) return;
  file_->prefetch(offset, std::min<uint64_t>(chunk.compressed_size, max_bytes));
}

void ParquetFile::read_footer(Nanoseconds nanoseconds) {
  constexpr size_t tail_bytes = sizeof(uint32_t) + magic.size();
  std::string tail(std::min(size_, tail_bytes), '\0');
  read_at(size_ - tail.size(), tail);
  if (tail.ends_with("PARE")) throw unsupported("encrypted Parquet");
  if (tail.size() < tail_bytes || !tail.ends_with(magic)) {
    throw SqlError(SqlState::BadCopyFileFormat, "{} is not Parquet, or is incomplete",
                   description());
  }
  try {
    // A few bytes of a footer can stand for many large structures.
    const HeapWatch watch;
    const auto footer_size = unaligned::load<uint32_t>(tail.data());
    expect_valid(footer_size <= size_ - tail_bytes, "it refers to bytes past its end");
    const PodArray<char> footer(nullptr, footer_size);
    read_at(size_ - tail_bytes - footer_size, footer);
    std::string_view bytes(footer.data(), footer.size());
    take_metadata(bytes, footer_);
    columns_ = read_schema(footer_, nanoseconds);
    check_row_groups();
  } catch (const SqlError& error) {
    throw error.with_context(description());
  }
}

// A query that reads no column takes the row counts on trust, so every other count must agree.
void ParquetFile::check_row_groups() const {
  size_t leaves = 0;
  for (const FileColumn& column : columns_) leaves += column.leaves().size();
  int64_t rows = 0;
  for (const RowGroup& group : footer_.row_groups) {
    expect_valid(group.columns.size() == leaves && group.row_count >= 0,
                 "a row group does not fit the schema");
    if (group.row_count > max_group_rows) {
      throw SqlError(SqlState::ProgramLimitExceeded, "Parquet row group has more than {} rows",
                     max_group_rows);
    }
    rows += group.row_count;
    for (const FileColumn& column : columns_) {
      for (const Leaf& leaf : column.leaves()) check_chunk(group, leaf, size_);
    }
  }
  expect_valid(rows == footer_.row_count, "its row counts disagree");
}

}  // namespace asofdb::parquet
