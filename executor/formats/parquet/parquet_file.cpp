#include "executor/formats/parquet/parquet_file.h"

#include <cmath>

namespace asofdb::parquet {
namespace {

std::string_view as_text(const PodArray<char>& bytes) {
  return {bytes.data(), bytes.size()};
}

// NULL if it is no value of the column's type, as when a string was cut short.
Value bound_from_bytes(const FileColumn& column, std::string_view bytes) {
  try {
    VectorBuilder out(column.type(), 1);
    column.convert(PhysicalValues(column.layout(), bytes), out);
    return out.finish().value_at(0);
  } catch (const SqlError&) {
    return Value::null(column.type());
  }
}

// Parquet leaves NaN, which is SQL's greatest float, out of its bounds.
void allow_for_nan(ColumnStats& stats) {
  const Type type = stats.min.type();
  const bool is_double = type.is(TypeId::Float8);
  if (std::isnan(is_double ? stats.min.as<double>() : stats.min.as<float>())) {
    stats.min = Value::null(type);
  }
  stats.max = is_double ? Value::float8(NAN) : Value::of<float>(type, NAN);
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

PodArray<char> ParquetFile::read(uint64_t offset, uint64_t size, MemoryPool* pool) const {
  expect_valid(offset <= size_ && size <= size_ - offset, "it refers to bytes past its end");
  PodArray<char> bytes(pool, size);
  if (!file_) {
    std::copy_n(contents_.data() + offset, size, bytes.data());
    return bytes;
  }
  file_->read_at(offset, bytes);
  return bytes;
}

void ParquetFile::read_footer(Nanoseconds nanoseconds) {
  constexpr size_t tail_bytes = sizeof(uint32_t) + magic.size();
  const PodArray<char> tail =
      read(size_ - std::min(size_, tail_bytes), std::min(size_, tail_bytes), nullptr);
  if (as_text(tail).ends_with("PARE")) throw unsupported("encrypted Parquet");
  if (tail.size() < tail_bytes || !as_text(tail).ends_with(magic)) {
    throw SqlError(SqlState::BadCopyFileFormat, "{} is not Parquet, or is incomplete",
                   description());
  }
  try {
    const auto footer_size = unaligned::load<uint32_t>(tail.data());
    const PodArray<char> footer = read(size_ - tail_bytes - footer_size, footer_size, nullptr);
    std::string_view bytes = as_text(footer);
    take_metadata(bytes, footer_);
    const size_t leaves = read_schema(nanoseconds);
    Int128 rows = 0;
    for (const RowGroup& group : footer_.row_groups) {
      expect_valid(group.columns.size() == leaves && group.row_count >= 0,
                   "a row group does not fit the schema");
      rows += group.row_count;
    }
    expect_valid(rows == footer_.row_count, "its row counts disagree");
  } catch (const SqlError& error) {
    throw error.with_context(description());
  }
}

// The schema is a tree in prefix order. Returns the number of its leaves.
size_t ParquetFile::read_schema(Nanoseconds nanoseconds) {
  expect_valid(!footer_.schema.empty(), "it has no schema");
  size_t leaves = 0;
  int64_t nested_left = 0;
  for (const SchemaElement& element : std::span(footer_.schema).subspan(1)) {
    expect_valid(element.child_count >= 0, "its schema is damaged");
    if (nested_left == 0) {
      columns_.emplace_back(element, leaves, nanoseconds);
    } else {
      --nested_left;
    }
    nested_left += element.child_count;
    if (element.child_count == 0 && element.__isset.type) ++leaves;
  }
  return leaves;
}

PodArray<char> ParquetFile::read_chunk(const RowGroup& group, const FileColumn& column,
                                       MemoryPool* pool) const {
  const ColumnChunk& chunk = group.columns[column.leaf()];
  if (!chunk.other_file.empty()) throw unsupported("Parquet data in another file");
  const ChunkMetadata& metadata = chunk.metadata;
  expect_valid(chunk.__isset.metadata && metadata.type == column.layout().type &&
                   metadata.value_count == group.row_count,
               "a column does not fit its row group");
  const bool has_dictionary =
      metadata.dictionary_offset > 0 && metadata.dictionary_offset < metadata.data_offset;
  return read(has_dictionary ? metadata.dictionary_offset : metadata.data_offset,
              metadata.compressed_size, pool);
}

bool ParquetFile::may_match(const RowGroup& group, const FileColumn& column,
                            const ColumnFilter& filter) const {
  const Statistics& stored = group.columns[column.leaf()].metadata.statistics;
  const bool counts_nulls = stored.__isset.null_count;
  if (filter.kind == ColumnFilter::Kind::IsNull) return !counts_nulls || stored.null_count != 0;
  if (counts_nulls && stored.null_count == group.row_count) return false;
  if (!stored.__isset.min_value || !stored.__isset.max_value || !column.has_sql_order())
    return true;
  ColumnStats stats{bound_from_bytes(column, stored.min_value),
                    bound_from_bytes(column, stored.max_value)};
  if (column.type().is_float()) allow_for_nan(stats);
  return stats.min.is_null() || stats.max.is_null() ||
         test_stats(filter, stats, 1) != FilterOutcome::NoRows;
}

}  // namespace asofdb::parquet
