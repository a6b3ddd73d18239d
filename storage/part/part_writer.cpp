#include "storage/part/part_writer.h"

#include <algorithm>

#include "common/vector/vector_builder.h"

namespace asofdb {
namespace {

// Fewer rows than this share of a block cost less in the log than in a file of their own.
constexpr uint32_t tail_share_of_block = 8;
constexpr uint32_t sparse_batch_rows = 256;

// The statistics of a hidden column, if they say all about it.
std::optional<ColumnStats> implying_stats(uint32_t column_id, std::span<const Vector> pieces) {
  const auto first = pieces[0].at<uint64_t>(0);
  uint32_t count = 0;
  for (const Vector& piece : pieces) {
    const bool is_implied = column_id == row_id_column
                                ? are_consecutive(piece, first + count)
                                : piece.is_constant() && piece.at<uint64_t>(0) == first;
    if (!is_implied) return std::nullopt;
    count += piece.size();
  }
  return consecutive_stats(first, column_id == row_id_column ? count : 1);
}

}  // namespace

PartWriter::PartWriter(PartFiles& files, Options options, MemoryPool& memory)
    : files_(files),
      options_(std::move(options)),
      memory_(memory),
      pending_{{}, 0, MemoryCharge(memory)} {}

Task<void> PartWriter::append(Batch rows) {
  const PartLimits& limits = files_.limits();
  const size_t bytes = rows.byte_size();
  for (uint32_t done = 0; done < rows.size;) {
    const uint64_t fitting = (limits.block_bytes - pending_.charge.bytes()) / (bytes / rows.size);
    const auto count = static_cast<uint32_t>(std::min<uint64_t>(
        {rows.size - done, limits.block_rows - pending_.row_count, fitting + 1}));
    Batch piece = rows.slice(done, count);
    // The few rows that are left of a batch would keep all its strings in memory.
    const bool is_sparse = pending_.row_count > 0 && count < sparse_batch_rows;
    for (Vector& column : piece.columns) {
      if (column.layout() != Layout::String || column.is_constant()) continue;
      if (is_sparse || options_.copies_strings) column = column.compacted();
    }
    pending_.charge.add(count == rows.size ? bytes : piece.byte_size());
    pending_.batches.push_back(std::move(piece));
    pending_.row_count += count;
    done += count;
    if (pending_.row_count == limits.block_rows || pending_.charge.bytes() >= limits.block_bytes) {
      co_await start_block();
    }
  }
}

Task<void> PartWriter::start_block() {
  if (!progress_) progress_ = std::make_shared<Progress>(files_.scheduler());
  const size_t affordable = options_.max_bytes_under_way / pending_.charge.bytes();
  // More than one for each worker, as some are waiting for the disk.
  const size_t wanted = files_.scheduler().worker_count() + 2;
  co_await wait_for_running(std::clamp<size_t>(affordable, 1, wanted) - 1);
  throw_failure();
  if (!open_part_) {
    open_part_ = parts_.emplace_back(std::make_unique<PendingPart>()).get();
    open_part_->builder.emplace(files_, options_.run, options_.columns);
  }
  PendingPart& part = *open_part_;
  part.raw_bytes += pending_.charge.bytes();
  ++part.unfinished;
  const uint32_t number = part.block_count++;
  const PartLimits limits = files_.limits().scaled(options_.part_scale);
  if (part.block_count == limits.part_blocks || part.raw_bytes >= limits.part_bytes) close_part();
  PendingBlock rows = std::exchange(pending_, {{}, 0, MemoryCharge(memory_)});
  start_in_background(write_block(std::move(rows), part, number));
}

void PartWriter::close_part() {
  start_in_background(finish_if_whole(*std::exchange(open_part_, nullptr)));
}

Task<void> PartWriter::end_part() {
  if (pending_.row_count > 0) co_await start_block();
  if (open_part_) close_part();
}

Task<void> PartWriter::complete_parts() {
  if (parts_.empty()) co_return;
  co_await end_part();
  co_await wait_for_running(0);
  throw_failure();
}

void PartWriter::start_in_background(Task<void> task) {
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

EncodedColumn PartWriter::encode(std::vector<Batch>& batches, size_t position) const {
  const StoredColumn& column = (*options_.columns)[position];
  std::vector<Vector> pieces;
  pieces.reserve(batches.size());
  for (Batch& batch : batches) pieces.push_back(std::move(batch.columns[position]));
  if (column.id >= row_id_column) {
    if (auto stats = implying_stats(column.id, pieces)) return {Buffer(), *std::move(stats)};
  } else if (options_.sketches) {
    DistinctSketch sketch;
    for (const Vector& piece : pieces) sketch.add(piece);
    options_.sketches->merge(column.id, sketch);
  }
  // The copy needs no memory charge of its own: that of the pending rows covers it and outlasts it.
  return encode_column(concatenate(column.type, pieces));
}

Task<void> PartWriter::write_block(PendingBlock rows, PendingPart& part, uint32_t number) {
  co_await Reschedule{files_.scheduler()};
  EncodedBlock block{rows.row_count, rows.charge.bytes()};
  block.columns.resize(options_.columns->size());
  co_await parallel_for(files_.scheduler(), block.columns.size(),
                        [&](size_t i) { block.columns[i] = encode(rows.batches, i); });
  co_await run_blocking(files_.scheduler(), [&] { part.builder->write(number, std::move(block)); });
  rows.charge.resize(0);
  co_await finish_if_whole(part);
}

Task<void> PartWriter::finish_if_whole(PendingPart& part) {
  if (--part.unfinished > 0) co_return;
  co_await run_blocking(files_.scheduler(),
                        [&] { part.result = part.builder->finish(options_.is_temporary); });
  part.builder.reset();
  if (options_.on_part) co_await options_.on_part(part.result);
}

Task<void> PartWriter::wait_for_running(size_t at_most) {
  if (!progress_) co_return;
  co_await progress_->changed.wait_until([&] {
    const std::lock_guard lock(progress_->mutex);
    return progress_->running <= at_most;
  });
}

void PartWriter::throw_failure() const {
  const std::lock_guard lock(progress_->mutex);
  if (!progress_->failure) return;
  files_.directory().note_failure(progress_->failure);
  std::rethrow_exception(progress_->failure);
}

std::vector<Batch> PartWriter::take_if_few() {
  const PartLimits& limits = files_.limits();
  if (!parts_.empty() || pending_.row_count > limits.block_rows / tail_share_of_block ||
      pending_.charge.bytes() > limits.block_bytes / tail_share_of_block) {
    return {};
  }
  pending_.row_count = 0;
  return std::exchange(pending_.batches, {});
}

Task<std::vector<StoredPartPtr>> PartWriter::finish() {
  std::vector<StoredPartPtr> written;
  if (parts_.empty() && pending_.row_count == 0) co_return written;
  co_await end_part();
  co_await wait_for_running(0);
  throw_failure();
  if (!options_.is_temporary) {
    co_await run_blocking(files_.scheduler(),
                          [&] { files_.directory().sync_folder(FileKind::Block); });
  }
  for (const auto& part : parts_) written.push_back(std::move(part->result));
  co_return written;
}

Task<void> PartWriter::abandon() {
  return wait_for_running(0);
}

}  // namespace asofdb
