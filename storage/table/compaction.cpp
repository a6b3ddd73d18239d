#include "storage/table/compaction.h"

#include <algorithm>

#include "common/vector/vector_builder.h"

namespace asofdb {
namespace {

// Keeps each step short, so that its result takes effect soon and needs little spare disk.
constexpr uint64_t max_run_blocks = 16;

uint64_t raw_bytes_of(const TableSegment& segment, uint64_t row_count) {
  return segment.source().raw_bytes() * row_count / segment.row_count();
}

bool is_small_block(const TableSegment& segment, BlockLimits limits) {
  return segment.live_count() <= limits.rows / 2 &&
         raw_bytes_of(segment, segment.live_count()) < limits.raw_bytes / 4;
}

bool has_long_tail(const TableSegments& segments, BlockLimits limits) {
  uint64_t rows = 0;
  uint64_t bytes = 0;
  for (const TableSegmentPtr& segment : segments) {
    if (!segment->tail()) continue;
    rows += segment->row_count();
    bytes += segment->source().raw_bytes();
  }
  return rows >= limits.rows || bytes >= limits.raw_bytes / 4;
}

// Some live rows of one segment, on their way into a new block.
struct BlockPiece {
  const TableSegment* segment;
  std::vector<uint32_t> rows;
};

TableSegmentPtr write_pieces(const std::vector<BlockPiece>& pieces, const TableVersion& table,
                             BlockFiles& files) {
  EncodedBlock block{table.columns()};
  RowIdSet ids;
  for (const BlockPiece& piece : pieces) {
    const Vector piece_ids = piece.segment->row_ids(piece.rows);
    for (uint32_t row = 0; row < piece_ids.size(); ++row) ids.add(piece_ids.at<RowId>(row));
    block.row_count += piece.rows.size();
    block.raw_bytes += raw_bytes_of(*piece.segment, piece.rows.size());
  }
  for (size_t column = 0; column < block.columns->size(); ++column) {
    std::vector<Vector> parts;
    parts.reserve(pieces.size());
    for (const BlockPiece& piece : pieces) {
      parts.push_back(piece.segment->read(column)->gather(piece.rows));
    }
    const StoredColumn& stored = (*block.columns)[column];
    const Vector values = concatenate(stored.type, parts);
    table.sketches().add(stored.id, values);
    block.values.push_back(files.encode(values));
  }
  return std::make_shared<TableSegment>(files.write(std::move(block), table.is_temporary()),
                                        std::move(ids), table.columns());
}

}  // namespace

uint64_t unsealed_bytes(const TableVersion& table) {
  uint64_t bytes = 0;
  for (const TableSegmentPtr& segment : table.segments()) {
    if (segment->tail()) bytes += segment->tail()->memory_bytes();
  }
  return bytes;
}

std::vector<TableSegments> plan_compaction(const TableVersion& table, CompactionLevel level,
                                           BlockLimits limits) {
  const TableSegments segments = table.segments();
  const bool seals = level >= CompactionLevel::AllTails || has_long_tail(segments, limits);
  const bool rewrites_blocks = level >= CompactionLevel::Routine;
  const auto needs_rewrite = [&](const TableSegment& segment) {
    if (segment.tail()) return seals;
    if (level == CompactionLevel::Vacuum) return segment.deleted_count() > 0;
    return rewrites_blocks && segment.deleted_count() * 4 >= segment.row_count();
  };

  std::vector<TableSegments> runs;
  TableSegments run;
  uint64_t run_rows = 0;
  const auto end_run = [&] {
    if (run.size() > 1 || (run.size() == 1 && needs_rewrite(*run[0]))) runs.push_back(run);
    run.clear();
    run_rows = 0;
  };
  for (const TableSegmentPtr& segment : segments) {
    const bool can_merge = rewrites_blocks && !segment->tail() && is_small_block(*segment, limits);
    if (!can_merge && !needs_rewrite(*segment)) {
      end_run();
      continue;
    }
    run.push_back(segment);
    run_rows += segment->live_count();
    if (run_rows >= max_run_blocks * limits.rows) end_run();
  }
  end_run();
  return runs;
}

TableSegments rewrite_segments(const TableSegments& run, const TableVersion& table,
                               BlockFiles& files) {
  TableSegments rewritten;
  std::vector<BlockPiece> pieces;
  uint32_t row_count = 0;
  uint64_t raw_bytes = 0;
  for (const TableSegmentPtr& segment : run) {
    const std::vector<uint32_t> live = segment->live_rows();
    for (auto next = live.begin(); next != live.end();) {
      const auto count = std::min<uint32_t>(
          live.end() - next, files.limits().room(row_count, raw_bytes, raw_bytes_of(*segment, 1)));
      pieces.push_back({segment.get(), {next, next + count}});
      next += count;
      row_count += count;
      raw_bytes += raw_bytes_of(*segment, count);
      if (!files.limits().is_full(row_count, raw_bytes)) continue;
      rewritten.push_back(write_pieces(pieces, table, files));
      pieces.clear();
      row_count = 0;
      raw_bytes = 0;
    }
  }
  if (!pieces.empty()) rewritten.push_back(write_pieces(pieces, table, files));
  return rewritten;
}

}  // namespace asofdb
