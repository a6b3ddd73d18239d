#include "storage/merge/table_appender.h"

#include <algorithm>
#include <numeric>

#include "common/memory/memory_budget.h"
#include "common/vector/vector_builder.h"
#include "storage/merge/merge.h"

namespace asofdb {
namespace {

constexpr uint32_t sorted_batch_rows = 2048;

bool have_ascending_ids(std::span<const Batch> batches) {
  RowId previous = 0;
  for (const Batch& batch : batches) {
    for (uint32_t row = 0; row < batch.size; ++row) {
      const auto id = ids_in(batch).at<RowId>(row);
      if (id < std::exchange(previous, id)) return false;
    }
  }
  return true;
}

std::vector<Batch> sorted_by_id(std::vector<Batch> batches) {
  if (have_ascending_ids(batches)) return batches;
  Batch all;
  for (size_t column = 0; column < batches[0].columns.size(); ++column) {
    std::vector<Vector> pieces;
    pieces.reserve(batches.size());
    for (Batch& batch : batches) pieces.push_back(std::move(batch.columns[column]));
    all.columns.push_back(concatenate(pieces[0].type(), pieces));
  }
  all.size = all.columns[0].size();
  std::vector<uint32_t> order(all.size);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [ids = ids_in(all).values<RowId>()](uint32_t i) { return ids[i]; });
  batches.clear();
  for (uint32_t begin = 0; begin < all.size; begin += sorted_batch_rows) {
    batches.push_back(
        all.take(Rows(order).subspan(begin, std::min(sorted_batch_rows, all.size - begin))));
  }
  return batches;
}

Batch as_stored_rows(Batch rows, Vector ids, uint64_t version) {
  rows.columns.push_back(std::move(ids));
  rows.columns.push_back(Vector::constant(Value::int8(static_cast<int64_t>(version)), rows.size));
  return rows;
}

}  // namespace

TableAppender::TableAppender(TableVersion table, IndexSpecs indexes, PartFiles& files,
                             MemoryPool& statement_memory, MemoryPool& tail_memory,
                             Cancellation* cancellation)
    : table_(std::move(table)),
      indexes_(std::move(indexes)),
      build_{table_.columns(), table_.is_temporary(), cancellation},
      files_(files),
      statement_memory_(statement_memory),
      tail_memory_(tail_memory),
      updated_charge_(statement_memory) {}

PartWriter& TableAppender::writer_of(Run run) {
  std::optional<PartWriter>& writer = writers_[static_cast<size_t>(run)];
  if (writer) return *writer;
  return writer.emplace(
      files_,
      PartWriter::Options{
          .run = run,
          .columns = table_.columns(),
          .is_temporary = table_.is_temporary(),
          .max_bytes_under_way = budget::blocks_being_written.of(statement_memory_.limit()),
          .sketches = &table_.sketches(),
          .on_part = [this](PartPtr part) { return complete_part(std::move(part)); }},
      statement_memory_);
}

Task<void> TableAppender::complete_part(PartPtr part) const {
  if (part->run() == Run::Main && on_inserted_part) co_await on_inserted_part(part);
  co_await build_missing_indexes(part, indexes_, build_);
}

Task<void> TableAppender::insert(Batch rows) {
  Vector ids = consecutive_ids(table_.take_row_ids(rows.size), rows.size);
  return writer_of(Run::Main).append(as_stored_rows(std::move(rows), std::move(ids), 0));
}

Task<void> TableAppender::update(Batch rows, Vector ids, uint64_t version) {
  updated_.push_back(as_stored_rows(std::move(rows), std::move(ids), version));
  updated_charge_.add(updated_.back().byte_size());
  if (updated_charge_.bytes() >= files_.limits().block_bytes) co_await write_updated_rows();
}

Task<void> TableAppender::write_updated_rows() {
  std::vector<Batch> sorted = sorted_by_id(std::exchange(updated_, {}));
  updated_charge_.resize(0);
  PartWriter& writer = writer_of(Run::Side);
  if (ids_in(sorted.front()).at<RowId>(0) < last_side_id_) co_await writer.end_part();
  last_side_id_ = ids_in(sorted.back()).at<RowId>(sorted.back().size - 1);
  for (Batch& batch : sorted) co_await writer.append(std::move(batch));
}

Task<void> TableAppender::flush() {
  if (!updated_.empty()) co_await write_updated_rows();
  for (std::optional<PartWriter>& writer : writers_) {
    if (!writer) continue;
    co_await writer->end_part();
    co_await writer->complete_parts();
  }
}

Task<void> TableAppender::finish_run(Run run) {
  PartWriter& writer = writer_of(run);
  const std::vector<Batch> few = writer.take_if_few();
  for (const Batch& rows : few) table_.append_to_tail(run, rows, &tail_memory_);
  if (!few.empty()) co_return;
  for (StoredPartPtr& part : co_await writer.finish()) table_.add({std::move(part)});
}

Task<TableVersion> TableAppender::finish() {
  if (!updated_.empty()) co_await write_updated_rows();
  for (size_t run = 0; run < run_count; ++run) {
    if (writers_[run]) co_await finish_run(static_cast<Run>(run));
  }
  co_await tidy_in_place(table_, indexes_, files_, statement_memory_, build_.cancellation);
  co_return table_;
}

Task<void> TableAppender::abandon() {
  for (std::optional<PartWriter>& writer : writers_) {
    if (writer) co_await writer->abandon();
  }
}

Task<void> tidy_in_place(TableVersion& table, const IndexSpecs& indexes, PartFiles& files,
                         MemoryPool& memory, Cancellation* cancellation) {
  for (const Run run : {Run::Main, Run::Side}) {
    while (has_long_tail(table, run, files.limits())) {
      co_await merge_in_place(*plan_seal(table, run, files.limits()), table, indexes, files, memory,
                              cancellation);
    }
  }
  while (std::optional<MergePlan> plan = plan_side_merge(table)) {
    co_await merge_in_place(*std::move(plan), table, indexes, files, memory, cancellation);
  }
}

Task<void> seal_in_place(TableVersion& table, IndexSpecs indexes, PartFiles& files,
                         MemoryPool& memory) {
  for (const Run run : {Run::Main, Run::Side}) {
    while (std::optional<MergePlan> plan = plan_seal(table, run, files.limits())) {
      co_await merge_in_place(*std::move(plan), table, indexes, files, memory, nullptr);
    }
  }
}

TailAllowance::TailAllowance(const MemoryPool& memory)
    : bytes_(budget::unsealed_rows.of(memory.limit()) / 2) {}

bool TailAllowance::take_for(const TableVersion& table) {
  const uint64_t needed = table.total(&RunTotals::unsealed_bytes);
  if (needed > bytes_) return false;
  bytes_ -= needed;
  return true;
}

}  // namespace asofdb
