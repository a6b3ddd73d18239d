#include "storage/merge/merge.h"

#include <algorithm>
#include <numeric>

#include "storage/part/chunk.h"
#include "storage/table/index_build.h"
#include "storage/table/row_lookup.h"
#include "storage/table/row_splicer.h"

namespace asofdb {
namespace {

constexpr uint32_t merged_batch_rows = 2048;

TableVersion inputs_of(const MergePlan& plan, const TableVersion& table) {
  std::vector<PartId> parts = plan.replaced;
  for (const auto& [key, part] : table.tree(Run::Side)) {
    if (plan.folds_side_run && part->first_id() < plan.end_id && part->last_id() >= plan.first_id) {
      parts.push_back(part->id());
    }
  }
  return table.only(parts);
}

ColumnTests tests_of(const MergePlan& plan) {
  if (!plan.folds_side_run) return {};
  return {{row_id_column,
           std::make_shared<ColumnFilter>(filter_for_id_range(plan.first_id, plan.end_id))}};
}

// The live rows that a chunk has gained since it was `before`, or null.
PartPtr later_rows(const MarkedPart& now, const Part& before, MemoryPool* tail_memory) {
  const Chunk* chunk = now.part->chunk();
  if (!chunk || chunk->row_count() == before.row_count()) return nullptr;
  std::vector<uint32_t> rows = now.marks.of(0).other_rows(chunk->row_count());
  rows.erase(rows.begin(), std::ranges::lower_bound(rows, before.row_count()));
  if (rows.empty()) return nullptr;
  return Chunk::create(0, chunk->run(), chunk->columns(), chunk->rows(*chunk->columns()).take(rows),
                       tail_memory);
}

}  // namespace

Task<void> Merge::note_taken(const Segment& segment, Rows rows, MemoryPool& memory) {
  auto input = inputs_.find(segment.address());
  if (input == inputs_.end()) {
    ColumnDataPtr ids = co_await segment.load(row_id_column, &memory);
    input = inputs_.emplace(segment.address(), Block{segment, std::move(ids)}).first;
  }
  std::vector<uint32_t> ascending(rows.begin(), rows.end());
  if (!std::ranges::is_sorted(ascending)) std::ranges::sort(ascending);
  input->second.taken.add(ascending);
}

Task<void> Merge::copy_span(IdSpan span, PartWriter& writer, MemoryPool& memory) {
  std::vector<uint32_t> live;
  std::vector<ColumnDataPtr> main;
  if (span.main) {
    live = span.main->live_rows();
    std::erase_if(live, [&](uint32_t row) { return row < span.begin || row >= span.end; });
    co_await note_taken(*span.main, live, memory);
    for (const uint32_t column : columns_)
      main.push_back(co_await span.main->load(column, &memory));
  }
  for (const SideRows& side : span.side) co_await note_taken(side.segment, side.rows, memory);

  Rows left = live;
  const RowSplicer::NextMain next_main = [&]() -> std::optional<Batch> {
    if (left.empty()) return std::nullopt;
    const Rows rows = left.first(std::min<size_t>(left.size(), merged_batch_rows));
    left = left.subspan(rows.size());
    Batch batch{{}, static_cast<uint32_t>(rows.size())};
    const bool are_adjacent = rows.back() - rows.front() + 1 == rows.size();
    for (const ColumnDataPtr& column : main) {
      batch.columns.push_back(are_adjacent ? column->read(rows[0], batch.size)
                                           : column->gather(rows));
    }
    return batch;
  };
  RowSplicer splicer = co_await RowSplicer::open(span.side, columns_, &memory);
  while (std::optional<Batch> batch = splicer.next(merged_batch_rows, next_main)) {
    batch->columns.pop_back();
    co_await writer.append(*std::move(batch));
  }
}

Task<Merge> Merge::run(MergePlan plan, TableVersion table, IndexSpecs indexes, PartFiles& files,
                       MemoryPool& memory, Cancellation* cancellation) {
  Merge merge;
  for (const PartId part : plan.replaced) merge.replaced_.push_back(table.parts().find(part)->part);
  merge.columns_.resize(table.columns()->size());
  std::iota(merge.columns_.begin(), merge.columns_.end(), 0);
  merge.columns_.push_back(row_id_column);

  const TableVersion inputs = inputs_of(plan, table);
  SpanCursor cursor({&inputs, 1}, tests_of(plan), &memory);
  const auto copy = [&](PartWriter& writer) -> Task<void> {
    while (std::optional<IdSpan> span = co_await cursor.next()) {
      if (cancellation) cancellation->check();
      co_await merge.copy_span(*std::move(span), writer, memory);
      co_await YieldPoint{files.scheduler()};
    }
  };
  co_await merge.write(table, plan.output, plan.part_scale, files, memory, copy);
  co_await merge.build_indexes(table, indexes, cancellation);
  co_return merge;
}

Task<void> Merge::write(const TableVersion& table, Run run, uint32_t part_scale, PartFiles& files,
                        MemoryPool& memory, std::function<Task<void>(PartWriter&)> copy) {
  // Rows enter the sketches at their commit, or else when they are first encoded.
  const bool is_committed = table.next_row_id() < first_uncommitted_row_id;
  PartWriter writer(files,
                    {.run = run,
                     .columns = table.columns(),
                     .is_temporary = table.is_temporary(),
                     .copies_strings = true,
                     .sketches = is_committed ? nullptr : &table.sketches(),
                     .part_scale = part_scale},
                    memory);
  std::exception_ptr failure;
  try {
    co_await copy(writer);
    written_ = co_await writer.finish();
  } catch (...) {
    failure = std::current_exception();
  }
  co_await writer.abandon();
  if (failure) std::rethrow_exception(failure);

  for (const StoredPartPtr& part : written_) {
    const FooterPtr footer = co_await load_footer(*part);
    for (uint32_t block = 0; block < footer->size(); ++block) {
      Segment segment({part}, footer, block, part->columns());
      ColumnDataPtr ids = co_await segment.load(row_id_column, &memory);
      outputs_.push_back({std::move(segment), std::move(ids)});
    }
  }
}

Task<void> Merge::build_indexes(const TableVersion& table, const IndexSpecs& indexes,
                                Cancellation* cancellation) const {
  const IndexBuild build{table.columns(), table.is_temporary(), cancellation};
  for (const StoredPartPtr& part : written_) co_await build_missing_indexes(part, indexes, build);
}

void Merge::carry_over(std::span<const RowId> deleted_ids,
                       std::map<PartId, PartMarks>& marks) const {
  for (const Block& output : outputs_) {
    RowMarks rows;
    rows.add(rows_with_ids(output.segment, *output.ids, deleted_ids));
    marks[output.segment.part()->id()].add(output.segment.block(), rows);
  }
}

TableEdit Merge::edit_for(const TableVersion& table, MemoryPool* tail_memory) const {
  std::map<PartId, PartMarks> deleted;
  std::vector<RowId> lost_ids;
  for (const auto& [address, input] : inputs_) {
    const PartPtr& part = input.segment.part();
    const MarkedPart* now = table.parts().find(part->id());
    const bool is_replaced = std::ranges::count(replaced_, part) > 0;
    const RowMarks gone = now ? now->marks.of(input.segment.block()) : input.taken;
    if (now && is_replaced && gone.count() == input.segment.deleted().count()) continue;
    std::vector<uint32_t> kept;
    std::vector<uint32_t> lost;
    for (const uint32_t row : input.taken.rows()) (gone.contains(row) ? lost : kept).push_back(row);
    const Vector ids = input.ids->gather(lost);
    for (uint32_t i = 0; i < ids.size(); ++i) lost_ids.push_back(ids.at<RowId>(i));
    if (is_replaced || kept.empty()) continue;
    RowMarks moved;
    moved.add(kept);
    deleted[part->id()].add(input.segment.block(), moved);
  }

  TableEdit edit{.deleted = {deleted.begin(), deleted.end()}};
  std::map<PartId, PartMarks> carried;
  std::ranges::sort(lost_ids);
  if (!lost_ids.empty()) carry_over(lost_ids, carried);
  for (const StoredPartPtr& part : written_) edit.added.push_back({part, carried[part->id()]});
  for (const PartPtr& part : replaced_) {
    const MarkedPart* now = table.parts().find(part->id());
    if (!now) continue;
    edit.removed.push_back(part->id());
    if (PartPtr rest = later_rows(*now, *part, tail_memory))
      edit.added.push_back({std::move(rest)});
  }
  return edit;
}

Task<void> merge_in_place(MergePlan plan, TableVersion& table, IndexSpecs indexes, PartFiles& files,
                          MemoryPool& memory, Cancellation* cancellation) {
  const Merge merge =
      co_await Merge::run(std::move(plan), table, std::move(indexes), files, memory, cancellation);
  table.apply(merge.edit_for(table, nullptr));
}

}  // namespace asofdb
