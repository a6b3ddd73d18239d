#include "storage/merge/time_merge.h"

#include <algorithm>
#include <map>
#include <set>

#include "common/vector/vector_builder.h"
#include "storage/merge/merge.h"

namespace asofdb {
namespace {

constexpr size_t max_partitions_in_step = 32;
constexpr uint32_t timed_batch_rows = 2048;

// How many of the rows are at or before `time`.
size_t count_through(std::span<const TimedRow> rows, int64_t time) {
  return std::ranges::upper_bound(rows, time, {}, &TimedRow::time) - rows.begin();
}

// A plan's rows as they are read: input after input, and each in its stored order.
struct ReadOrder {
  explicit ReadOrder(const TimeMergePlan& plan) : rows(plan.inputs.size()) {
    std::vector<std::vector<uint32_t>> position_of(plan.inputs.size());
    for (const TimedRow& timed : plan.rows) rows[timed.input].push_back(timed.row);
    uint32_t next = 0;
    for (size_t input = 0; input < rows.size(); ++input) {
      if (rows[input].empty()) continue;
      if (!std::ranges::is_sorted(rows[input])) std::ranges::sort(rows[input]);
      position_of[input].resize(rows[input].back() + 1);
      for (const uint32_t row : rows[input]) position_of[input][row] = next++;
    }
    positions.reserve(plan.rows.size());
    for (const TimedRow& timed : plan.rows)
      positions.push_back(position_of[timed.input][timed.row]);
  }

  std::vector<std::vector<uint32_t>> rows;
  // Of each of the plan's rows.
  std::vector<uint32_t> positions;
};

Task<Vector> read_planned_column(const TimeMergePlan& plan, const ReadOrder& order, uint32_t column,
                                 PartFiles& files, MemoryPool& memory) {
  std::vector<Vector> pieces;
  for (size_t input = 0; input < plan.inputs.size(); ++input) {
    const Rows rows = order.rows[input];
    if (rows.empty()) continue;
    const ColumnDataPtr data = co_await plan.inputs[input].load(column, &memory);
    const bool are_adjacent = rows.back() - rows.front() + 1 == rows.size();
    Vector values = are_adjacent ? data->read(rows[0], rows.size()) : data->gather(rows);
    // A few strings would keep their whole block in memory.
    const bool is_partial = rows.size() < plan.inputs[input].row_count();
    pieces.push_back(is_partial && values.layout() == Layout::String ? values.compacted() : values);
    co_await YieldPoint{files.scheduler()};
  }
  co_return concatenate(pieces[0].type(), pieces);
}

// The parts all of whose live rows are taken.
std::vector<PartPtr> emptied_parts(const TimeMergePlan& plan, const ReadOrder& order,
                                   const TableVersion& table) {
  std::map<PartId, uint64_t> taken;
  for (size_t input = 0; input < plan.inputs.size(); ++input) {
    taken[plan.inputs[input].part()->id()] += order.rows[input].size();
  }
  std::vector<PartPtr> emptied;
  for (const auto& [id, rows] : taken) {
    const MarkedPart& entry = *table.parts().find(id);
    if (rows == entry.unmarked_rows()) emptied.push_back(entry.part);
  }
  return emptied;
}

Task<void> write_planned_rows(const TimeMergePlan& plan, const Batch& rows, Rows positions,
                              PartWriter& writer, PartFiles& files,
                              const Cancellation* cancellation) {
  std::vector<size_t> ends;
  for (const TimeBounds& each : plan.partitions)
    ends.push_back(count_through(plan.rows, each.last));
  if (ends.empty()) ends.push_back(positions.size());
  for (size_t done = 0; const size_t end : ends) {
    while (done < end) {
      if (cancellation) cancellation->check();
      const size_t count = std::min<size_t>(end - done, timed_batch_rows);
      co_await writer.append(rows.take(positions.subspan(done, count)));
      done += count;
      co_await YieldPoint{files.scheduler()};
    }
    co_await writer.end_part();
  }
}

}  // namespace

uint64_t sortable_rows(const Part& part, const PartLimits& limits) {
  // Sorting takes the place of the block that a merge by id reads, and of the one that it fills.
  const uint64_t bytes = 2 * limits.block_bytes;
  const uint64_t row_bytes = part.shape().raw_bytes / part.row_count() + 2 * sizeof(TimedRow);
  const uint64_t rows = std::clamp<uint64_t>(bytes / row_bytes, 1, limits.part_rows());
  return rows < limits.block_rows ? rows : rows - rows % limits.block_rows;
}

TimeMergePlanner::TimeMergePlanner(const TableVersion& table, PartFiles& files, MemoryPool& memory)
    : table_(table),
      partitions_(table),
      files_(files),
      memory_(memory),
      max_rows_(files.limits().part_rows()),
      plan_{.charge = MemoryCharge(memory)} {}

Task<void> TimeMergePlanner::add(Segment segment) {
  const std::vector<uint32_t> live = segment.live_rows();
  const std::vector<int64_t> times =
      co_await read_times(segment, partitions_.column(), live, &memory_);
  const Vector ids = (co_await segment.load(row_id_column, &memory_))->gather(live);
  const auto input = static_cast<uint32_t>(plan_.inputs.size());
  plan_.inputs.push_back(std::move(segment));

  std::vector<TimedRow>& rows = plan_.rows;
  for (uint32_t i = 0; i < live.size(); ++i) {
    rows.push_back({times[i], ids.at<RowId>(i), input, live[i]});
  }
  plan_.charge.resize(rows.capacity() * sizeof(TimedRow));
  const auto added = rows.end() - static_cast<ptrdiff_t>(live.size());
  if (!std::is_sorted(added, rows.end())) std::sort(added, rows.end());
  std::inplace_merge(std::upper_bound(rows.begin(), added, *added), added, rows.end());
  co_await YieldPoint{files_.scheduler()};
}

Task<bool> TimeMergePlanner::add_blocks(const MarkedPart& part) {
  max_rows_ = std::min(max_rows_, sortable_rows(*part.part, files_.limits()));
  const FooterPtr footer = co_await load_footer(*part.part);
  for (uint32_t block = 0; block < footer->size(); ++block) {
    Segment segment(part, footer, block, table_.columns());
    const uint32_t live = segment.row_count() - segment.deleted().count();
    if (live == 0) continue;
    if (!empty() && plan_.rows.size() + live > max_rows_) co_return false;
    co_await add(std::move(segment));
  }
  co_return true;
}

Task<void> TimeMergePlanner::add_earliest_rows(std::span<const MarkedPart* const> parts) {
  // Each part's next block, as its least time and id, the part's position and the block's number.
  std::multiset<TimedRow> next;
  for (uint32_t i = 0; i < parts.size(); ++i) {
    next.insert({parts[i]->part->shape().times.first, parts[i]->part->first_id(), i, 0});
    max_rows_ = std::min(max_rows_, sortable_rows(*parts[i]->part, files_.limits()));
  }
  std::vector<TimedRow>& rows = plan_.rows;
  while (!next.empty() && (rows.size() < max_rows_ || next.begin()->time <= rows.back().time)) {
    const TimedRow least = next.extract(next.begin()).value();
    const MarkedPart& part = *parts[least.input];
    const FooterPtr footer = co_await load_footer(*part.part);
    Segment segment(part, footer, least.row, table_.columns());
    const bool is_late = rows.size() == max_rows_ && rows.back() < least;
    if (!is_late && segment.deleted().count() < segment.row_count()) co_await add(segment);
    if (rows.size() > max_rows_) rows.resize(max_rows_);
    if (least.row + 1 == footer->size()) continue;
    const Segment following(part, footer, least.row + 1, table_.columns());
    next.insert({time_bounds(following.stats(partitions_.column())).first,
                 following.stats(row_id_column).min.as<RowId>(), least.input, least.row + 1});
  }
}

std::vector<TimeBounds> TimeMergePlanner::partitions_of_rows() const {
  std::vector<TimeBounds> found;
  for (size_t row = 0; row < plan_.rows.size() && found.size() < max_partitions_in_step;) {
    found.push_back(partitions_.at(plan_.rows[row].time));
    row = count_through(plan_.rows, found.back().last);
  }
  return found;
}

bool TimeMergePlanner::fits_in_partitions() const {
  return plan_.rows.back().time <= partitions_of_rows().back().last;
}

TimeMergePlan TimeMergePlanner::into_partitions() {
  plan_.partitions = partitions_of_rows();
  plan_.rows.resize(count_through(plan_.rows, plan_.partitions.back().last));
  return std::move(plan_);
}

Task<Merge> Merge::run(TimeMergePlan plan, TableVersion table, IndexSpecs indexes, PartFiles& files,
                       MemoryPool& memory, Cancellation* cancellation) {
  Merge merge;
  const ReadOrder order(plan);
  merge.replaced_ = emptied_parts(plan, order, table);
  for (size_t input = 0; input < plan.inputs.size(); ++input) {
    if (order.rows[input].empty()) continue;
    co_await merge.note_taken(plan.inputs[input], order.rows[input], memory);
  }
  Batch rows{{}, static_cast<uint32_t>(plan.rows.size())};
  for (uint32_t column = 0; column < table.columns()->size(); ++column) {
    if (cancellation) cancellation->check();
    rows.columns.push_back(co_await read_planned_column(plan, order, column, files, memory));
    plan.charge.add(rows.columns.back().byte_size());
  }
  co_await merge.write(table, Run::Spanning, 1, files, memory, [&](PartWriter& writer) {
    return write_planned_rows(plan, rows, order.positions, writer, files, cancellation);
  });

  co_await merge.build_indexes(table, indexes, cancellation);

  const StoredColumn& time = (*table.columns())[Partitions(table).column()];
  for (StoredPartPtr& part : merge.written_) {
    const TimeBounds times = time_bounds(part->stats(time));
    const auto partition =
        std::ranges::lower_bound(plan.partitions, times.first, {}, &TimeBounds::last);
    part = part->placed(plan.partitions.empty() ? PartPlace{Run::Spanning, times, times}
                                                : PartPlace{Run::Partitioned, times, *partition});
  }
  co_return merge;
}

}  // namespace asofdb
