#include "executor/formats/parquet/column_reader.h"

#include <algorithm>
#include <utility>

#include "common/types/nested/array.h"
#include "executor/formats/parquet/nested_jsonb.h"

namespace asofdb::parquet {
namespace {

const ChunkMetadata& readable_chunk(const RowGroup& group, const Leaf& leaf) {
  const ColumnChunk& chunk = group.columns[leaf.chunk];
  if (!chunk.other_file.empty()) throw unsupported("Parquet data in another file");
  expect_valid(chunk.__isset.metadata && chunk.metadata.type == leaf.type.layout().type,
               "a column does not fit its row group");
  return chunk.metadata;
}

Vector assemble_arrays(const FileColumn& column, const LeafEntries& entries, uint32_t rows) {
  const uint32_t empty_level = column.root().levels.definition;
  const uint32_t value_level = column.leaves()[0].greatest.definition;
  const size_t size = entries.definitions.size();
  VectorBuilder out(column.type(), rows);
  ArrayWriter array(entries.values.type());
  uint32_t next_value = 0;
  for (uint32_t row = 0, begin = 0, end = 0; row < rows; ++row, begin = end) {
    uint32_t present = 0;
    do {
      present += entries.definitions[end] == value_level ? 1 : 0;
    } while (++end < size && entries.repetitions[end] != 0);
    const uint32_t first_level = entries.definitions[begin];
    if (first_level <= empty_level) {
      expect_valid(end == begin + 1, "a list's levels disagree");
    } else if (present == end - begin) {
      array.add_rows(entries.values, std::exchange(next_value, next_value + present), present);
    } else {
      for (uint32_t entry = begin; entry < end; ++entry) {
        entries.definitions[entry] == value_level ? array.add(entries.values, next_value++)
                                                  : array.add_null();
      }
    }
    first_level < empty_level ? out.set_null(row) : out.set_string(row, array.finish());
  }
  return out.finish();
}

}  // namespace

ColumnReader::ColumnReader(const FileColumn& column, const RowGroup& group,
                           const ReadBytes& read_bytes, MemoryPool* pool,
                           const Cancellation& cancellation)
    : column_(column), cancellation_(cancellation) {
  constexpr double batch_bytes = 2 << 20;
  // Two levels and a decoded value.
  constexpr double entry_bytes = 24;
  double bytes = 1;
  chunks_.reserve(column.leaves().size());
  for (const Leaf& leaf : column.leaves()) {
    const ChunkMetadata& chunk = readable_chunk(group, leaf);
    chunks_.emplace_back(leaf, chunk, read_bytes, pool);
    bytes += std::max(static_cast<double>(chunk.uncompressed_size),
                      entry_bytes * static_cast<double>(chunk.value_count));
  }
  const double rows = batch_bytes * static_cast<double>(group.row_count) / std::max(bytes, 1.0);
  fitting_rows_ = static_cast<uint32_t>(std::clamp(rows, 1.0, batch_bytes));
}

Vector ColumnReader::read(uint32_t count) {
  if (!column_.is_nested()) return chunks_[0].read_rows(count);
  std::vector<LeafEntries> leaves;
  for (ChunkReader& chunk : chunks_) {
    cancellation_.check();
    leaves.push_back(chunk.read_entries(count));
  }
  return column_.type().is_array ? assemble_arrays(column_, leaves[0], count)
                                 : assemble_jsonb(column_, leaves, count, cancellation_);
}

}  // namespace asofdb::parquet
