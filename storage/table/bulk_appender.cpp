#include "storage/table/bulk_appender.h"

#include <algorithm>

#include "common/memory/memory_budget.h"
#include "common/vector/vector_builder.h"
#include "storage/table/compaction.h"

namespace asofdb {
namespace {

// Fewer rows than this share of a block cost less in the log than in a file of their own.
constexpr uint32_t tail_share_of_block = 8;
constexpr uint32_t sparse_batch_rows = 256;

}  // namespace

BulkAppender::BulkAppender(TableVersion table, BlockFiles& files, MemoryPool& statement_memory,
                           MemoryPool& tail_memory)
    : table_(std::move(table)),
      files_(files),
      statement_memory_(statement_memory),
      tail_memory_(tail_memory),
      next_row_id_(table_.next_row_id()),
      pending_{{}, 0, MemoryCharge(statement_memory)} {}

Task<void> BulkAppender::append(Batch rows) {
  next_row_id_ += rows.size;
  const BlockLimits limits = files_.limits();
  const size_t bytes = rows.byte_size();
  for (uint32_t done = 0; done < rows.size;) {
    const uint32_t count =
        std::min(rows.size - done,
                 limits.room(pending_.row_count, pending_.charge.bytes(), bytes / rows.size));
    Batch piece = rows.slice(done, count);
    // The few rows that are left of a batch would keep all its strings in memory.
    if (pending_.row_count > 0 && count < sparse_batch_rows) {
      for (Vector& column : piece.columns) column = column.compacted();
    }
    pending_.charge.add(count == rows.size ? bytes : piece.byte_size());
    pending_.batches.push_back(std::move(piece));
    pending_.row_count += count;
    done += count;
    if (limits.is_full(pending_.row_count, pending_.charge.bytes())) {
      co_await start_block();
    }
  }
}

Task<void> BulkAppender::start_block() {
  if (!progress_) progress_ = std::make_shared<Progress>(files_.scheduler());
  const size_t affordable = budget::blocks_being_written.of(statement_memory_.limit()) /
                            std::max<size_t>(pending_.charge.bytes(), 1);
  // More than one for each worker, as some are waiting for the disk.
  const size_t wanted = files_.scheduler().worker_count() + 2;
  co_await wait_for_running(std::clamp<size_t>(affordable, 1, wanted) - 1);
  throw_failure();
  PendingBlock rows = std::exchange(pending_, {{}, 0, MemoryCharge(statement_memory_)});
  Task<void> task = write_block(std::move(rows), blocks_.emplace_back());
  {
    const std::lock_guard lock(progress_->mutex);
    ++progress_->running;
  }
  start_detached(std::move(task), [progress = progress_](const std::exception_ptr& failure) {
    {
      const std::lock_guard lock(progress->mutex);
      --progress->running;
      if (!progress->failure) progress->failure = failure;
    }
    progress->changed.notify_all();
  });
}

Task<void> BulkAppender::write_block(PendingBlock rows, StoredBlockPtr& result) {
  co_await Reschedule{files_.scheduler()};
  const StoredColumns& columns = *table_.columns();
  EncodedBlock block{table_.columns(), rows.row_count, rows.charge.bytes()};
  block.values.resize(columns.size());
  co_await parallel_for(files_.scheduler(), columns.size(), [&](size_t column) {
    std::vector<Vector> parts;
    parts.reserve(rows.batches.size());
    DistinctSketch sketch;
    for (Batch& batch : rows.batches) {
      sketch.add(batch.columns[column]);
      parts.push_back(std::move(batch.columns[column]));
    }
    table_.sketches().merge(columns[column].id, sketch);
    block.values[column] = files_.encode(concatenate(columns[column].type, parts));
  });
  rows.charge.resize(0);
  co_await run_blocking(files_.scheduler(),
                        [&] { result = files_.write(std::move(block), table_.is_temporary()); });
}

Task<void> BulkAppender::wait_for_running(size_t at_most) {
  if (!progress_) co_return;
  co_await progress_->changed.wait_until([&] {
    const std::lock_guard lock(progress_->mutex);
    return progress_->running <= at_most;
  });
}

void BulkAppender::throw_failure() const {
  if (!progress_) return;
  const std::lock_guard lock(progress_->mutex);
  if (progress_->failure) std::rethrow_exception(progress_->failure);
}

Task<TableVersion> BulkAppender::finish() {
  const bool suits_tail =
      blocks_.empty() && pending_.row_count <= files_.limits().rows / tail_share_of_block &&
      pending_.charge.bytes() <= files_.limits().raw_bytes / tail_share_of_block;
  if (suits_tail) {
    for (const Batch& batch : pending_.batches) table_.append_rows(batch, &tail_memory_);
    co_await seal_long_tail();
    co_return table_;
  }
  if (pending_.row_count > 0) co_await start_block();
  co_await wait_for_running(0);
  throw_failure();
  for (const StoredBlockPtr& block : blocks_) {
    table_.append_block(std::make_shared<TableSegment>(
        block, RowIdSet::range(table_.next_row_id(), block->row_count()), table_.columns()));
  }
  co_return table_;
}

Task<void> BulkAppender::abandon() {
  co_await wait_for_running(0);
}

// Bounds the memory and the log record of a transaction that makes many small inserts.
Task<void> BulkAppender::seal_long_tail() {
  const auto runs = plan_compaction(table_, CompactionLevel::LongTails, files_.limits());
  if (runs.empty()) co_return;
  table_.close_tail();
  co_await run_blocking(files_.scheduler(), [&] {
    for (const TableSegments& run : runs)
      table_.replace(run, rewrite_segments(run, table_, files_));
  });
}

}  // namespace asofdb
