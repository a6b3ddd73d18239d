#include "executor/operators/join/spilled_join.h"

#include <atomic>

#include "executor/operators/basic_operators.h"
#include "executor/operators/join/build_side.h"
#include "executor/operators/join/chunked_join.h"
#include "executor/operators/join/failed_keys.h"
#include "executor/operators/join/probes.h"
#include "executor/operators/join/row_test.h"
#include "executor/operators/sort/sorter.h"
#include "executor/rows/batch_step.h"
#include "executor/rows/extent_source.h"
#include "executor/rows/spill_budget.h"

namespace asofdb {
namespace {

using SpilledSide = std::shared_ptr<const PartitionedSpill>;

size_t bytes_to_build(const PartitionedSpill& build, uint32_t partition) {
  return bytes_to_index_spilled(build.bytes_of(partition), build.rows_of(partition));
}

// Where the run of partitions from `begin` that fits in memory ends. It has at least one.
uint32_t end_of_fitting_partitions(const PartitionedSpill& build, uint32_t begin, size_t budget) {
  constexpr uint32_t most_at_once = PartitionedSpill::partition_count / 2;
  size_t bytes = 0;
  uint32_t end = begin;
  for (; end < PartitionedSpill::partition_count && end - begin < most_at_once; ++end) {
    bytes += bytes_to_build(build, end);
    if (budget > 0 && bytes > budget && end > begin) break;
  }
  return end;
}

Task<Stream> probe_new_table(Stream probe, BatchList build,
                             std::shared_ptr<const JoinLayout> layout, OperatorContext context) {
  const auto table = std::make_shared<JoinTable>(std::move(layout), context);
  co_await table->build(std::move(build));
  co_return probe_table(std::move(probe), table, false);
}

Task<Stream> join_fitting_run(PartitionRun probe, PartitionRun build,
                              std::shared_ptr<const JoinLayout> layout, OperatorContext context) {
  BatchList rows = co_await collect(build.open(), context);
  co_return co_await probe_new_table(probe.open(), std::move(rows), std::move(layout), context);
}

// Divides the probe side as the build side was divided, and joins part with part. The layout has
// one match. The probe rows have all been read when this returns.
Task<Stream> join_by_partitions(Stream probe_rows, SpilledSide build_side,
                                std::shared_ptr<const JoinLayout> layout, OperatorContext context) {
  const auto probe_side = std::make_shared<PartitionedSpill>(
      layout->probe.types(), layout->matches[0].probe_keys, context);
  co_await probe_side->write(std::move(probe_rows));
  co_await check_failed_keys(probe_side, build_side, layout, context);
  const size_t budget = spill_budget(context.query);
  Stream result;
  for (uint32_t begin = 0, end = 0; begin < PartitionedSpill::partition_count; begin = end) {
    end = end_of_fitting_partitions(*build_side, begin, budget);
    const PartitionRun probe{probe_side, begin, end};
    const PartitionRun build{build_side, begin, end};
    if (probe.rows() == 0 && !layout->tracks_build_rows()) continue;
    // With forced spilling (no budget) the first run is joined in chunks, so that tests cover both
    // ways.
    const bool fits = budget == 0 ? begin > 0 : bytes_to_build(*build_side, begin) <= budget;
    const auto open = [=] { return join_fitting_run(probe, build, layout, context); };
    result.append_rows_of(fits ? Stream::opened_later(open, {})
                               : join_in_chunks(probe, build, layout, context));
  }
  co_return result;
}

// Adds a column that says whether the row's mark, which is its last column, is still false, and
// whether it passes the test.
Batch with_guard_of_unmarked(Batch batch, const RowTest& can_match) {
  const Vector& marks = batch.columns.back();
  VectorBuilder guard(TypeId::Bool, batch.size);
  for (uint32_t row = 0; row < batch.size; ++row) {
    const bool is_false = !marks.is_null(row) && marks.at<int8_t>(row) == 0;
    guard.set<int8_t>(row, is_false && can_match.passes(batch, row) ? 1 : 0);
  }
  batch.columns.push_back(guard.finish());
  return batch;
}

// Drops the last column, and makes the mark before it NULL where that was true.
Batch with_unknown_marks(Batch batch) {
  const Vector found = std::move(batch.columns.back());
  batch.columns.pop_back();
  VectorBuilder marks(TypeId::Bool, batch.size);
  marks.copy(batch.columns.back(), 0);
  for (uint32_t row = 0; row < batch.size; ++row) {
    if (found.at<int8_t>(row) != 0) marks.set_null(row);
  }
  batch.columns.back() = marks.finish();
  return batch;
}

// Turns the false marks of the rows that have this match into NULL.
Task<Stream> mark_unknown_rows(Stream marked, SpilledSide build, const JoinLayout& layout,
                               size_t match, OperatorContext context) {
  const auto stage = std::make_shared<JoinLayout>(layout.marking(match));
  stage->fallible_keys.reset();
  stage->probe_output.push_back(stage->add_probe_column(TypeId::Bool));
  stage->matches[0].guard = stage->add_probe_column(TypeId::Bool);
  append_step(marked, [can_match = RowTest::of_probe(layout.matches[match])](Batch batch) {
    return with_guard_of_unmarked(std::move(batch), can_match);
  });
  BuildSide side = co_await read_build_side(
      RowTest::of_build(layout.matches[match]).filter(PartitionRun{std::move(build)}.open(), true),
      *stage, context);
  Stream result = co_await (
      side.spill ? join_by_partitions(std::move(marked), std::move(side.spill), stage, context)
                 : probe_new_table(std::move(marked), std::move(side.rows), stage, context));
  append_step(result, with_unknown_marks);
  co_return result;
}

// The matches of a three-valued mark have different keys, so each is a join of its own. Those that
// give NULL mostly concern few rows of one side or the other: for NOT IN, the rows with a NULL.
Task<Stream> mark_by_each_match(Stream probe, SpilledSide build, const JoinLayout& layout,
                                OperatorContext context) {
  std::vector<std::atomic<bool>> is_needed(layout.matches.size());
  append_step(probe, [&](Batch batch) {
    for (size_t i = 1; i < is_needed.size(); ++i) {
      if (!is_needed[i] && RowTest::of_probe(layout.matches[i]).count_passing(batch) > 0) {
        is_needed[i] = true;
      }
    }
    return batch;
  });
  Stream marked = co_await join_by_partitions(
      std::move(probe), build, std::make_shared<const JoinLayout>(layout.marking(0)), context);
  for (size_t i = 1; i < is_needed.size(); ++i) {
    if (!is_needed[i]) continue;
    marked = co_await mark_unknown_rows(std::move(marked), build, layout, i, context);
  }
  Positions output = layout.probe_output;
  output.push_back(layout.probe.types().size());
  append_step(marked, [output](const Batch& batch) { return pick(batch, output); });
  co_return marked;
}

std::vector<Type> output_types(const JoinLayout& layout) {
  std::vector<Type> types = pick(layout.probe.types(), layout.probe_output);
  std::ranges::copy(pick(layout.build.types(), layout.build_output), std::back_inserter(types));
  if (layout.type == JoinType::Mark) types.emplace_back(TypeId::Bool);
  return types;
}

}  // namespace

Task<Stream> join_spilled(Stream probe, SpilledSide build, JoinLayout layout, bool keeps_order,
                          OperatorContext context) {
  Positions output = first_positions(layout.output.size());
  if (keeps_order) {
    layout.number_probe_rows();
    append_unique_ids(probe, no_column, nullptr);
    for (uint32_t& position : output) ++position;
  }
  Stream result =
      co_await (layout.matches.size() > 1
                    ? mark_by_each_match(std::move(probe), std::move(build), layout, context)
                    : join_by_partitions(std::move(probe), std::move(build),
                                         std::make_shared<const JoinLayout>(layout), context));
  if (keeps_order) {
    append_step(result, detached_from_extent);
    const SortSpec by_number{output_types(layout), {SortBy{0}}};
    result = read_slabs(co_await sort_stream(std::move(result), by_number, context),
                        first_positions(by_number.types.size()), context.query, nullptr);
  }
  select_columns(result, std::move(output), layout.output, &context.stats);
  co_return result;
}

}  // namespace asofdb
