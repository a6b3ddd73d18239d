#include "executor/operators/join/join.h"

#include "executor/operators/join/build_side.h"
#include "executor/operators/join/failed_keys.h"
#include "executor/operators/join/probe_filters.h"
#include "executor/operators/join/probes.h"
#include "executor/rows/spill_budget.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_effects.h"

namespace asofdb {
namespace {

// The probe rows of some partitions, whose table is built only when their turn comes.
class PartitionSource final : public Source {
 public:
  PartitionSource(std::shared_ptr<JoinTable> table, std::shared_ptr<Source> build,
                  std::shared_ptr<Source> probe)
      : table_(std::move(table)), build_(std::move(build)), probe_(std::move(probe)) {}

  Task<void> prepare() override {
    co_await table_->build(co_await collect(Stream::from(build_, {}, nullptr), table_->context));
  }
  size_t max_workers() const override { return probe_->max_workers(); }
  std::unique_ptr<SourceReader> open() override { return probe_->open(); }

 private:
  std::shared_ptr<JoinTable> table_;
  std::shared_ptr<Source> build_;
  std::shared_ptr<Source> probe_;
};

Stream probe_table(Stream stream, const std::shared_ptr<const JoinTable>& table) {
  const JoinLayout& layout = *table->layout;
  OperatorStats* stats = &table->context.stats;
  stream.append(layout.yields_only_probe_rows() ? make_exists_probe(table) : make_pair_probe(table),
                layout.output, stats);
  if (layout.tracks_build_rows()) {
    stream.append_rows_of(Stream::from(make_build_rows_source(table), {}, stats));
  }
  return stream;
}

size_t bytes_to_build(const PartitionedSpill& build, uint32_t partition) {
  size_t bytes = bytes_to_index(0, build.rows_of(partition));
  // Twice, since the rows are charged both as read and as kept.
  for (const SpillExtent& extent : build.extents_of(partition)) bytes += 2 * extent.bytes;
  return bytes;
}

// Where the run of partitions from `begin` that fits in memory ends.
uint32_t end_of_fitting_partitions(const PartitionedSpill& build, uint32_t begin,
                                   const QueryContext& query) {
  constexpr uint32_t most_at_once = PartitionedSpill::partition_count / 2;
  const size_t budget = spill_budget(query);
  size_t bytes = 0;
  uint32_t end = begin;
  for (; end < PartitionedSpill::partition_count && end - begin < most_at_once; ++end) {
    bytes += bytes_to_build(build, end);
    if (budget > 0 && bytes > budget && end > begin) break;
  }
  return end;
}

// The build rows of a run of partitions, for one table or, if a frequent key has made a partition
// too large, for several. Each of those meets all the run's probe rows, which is right only where
// a probe row's matches in one table do not change what it yields from another.
std::vector<std::vector<SpillExtent>> extents_by_table(const PartitionedSpill& build,
                                                       uint32_t begin, uint32_t end,
                                                       const JoinLayout& layout) {
  const std::vector<SpillExtent> extents = build.extents_of(begin, end);
  const bool can_split = layout.ignores_unmatched_probe_rows() && !layout.yields_only_probe_rows();
  if (!can_split || extents.size() < 2) return {extents};
  const size_t budget = spill_budget(layout.query);
  const size_t count = budget == 0 ? 2 : bytes_to_build(build, begin) / budget + 1;
  // Dealt out in turn, since the key may be frequent in only a stretch of the input.
  std::vector<std::vector<SpillExtent>> tables(std::min(count, extents.size()));
  for (size_t i = 0; i < extents.size(); ++i) tables[i % tables.size()].push_back(extents[i]);
  return tables;
}

// Divides the probe side as the build side was divided, and joins part with part.
Task<Stream> join_by_partitions(Stream probe, std::shared_ptr<const PartitionedSpill> build,
                                std::shared_ptr<const JoinLayout> layout, OperatorContext context) {
  const auto probe_spill =
      make_side_spill(layout->probe, layout->matches[0].probe_keys, *layout, context);
  co_await probe_spill->write(std::move(probe));
  co_await check_failed_keys(probe_spill, build, layout, context);
  Stream result{{}, layout->output};
  for (uint32_t begin = 0, end = 0; begin < PartitionedSpill::partition_count; begin = end) {
    end = end_of_fitting_partitions(*build, begin, context.query);
    for (std::vector<SpillExtent>& extents : extents_by_table(*build, begin, end, *layout)) {
      const auto table = std::make_shared<JoinTable>(layout, context);
      auto source = std::make_shared<PartitionSource>(
          table, make_spill_source(build, std::move(extents)),
          make_spill_source(probe_spill, probe_spill->extents_of(begin, end)));
      result.append_rows_of(probe_table(Stream::from(std::move(source), {}, nullptr), table));
    }
  }
  co_return result;
}

// Filters from above may drop an input's rows only where that cannot leave others unmatched.
OpenContext context_for_build(const Join& join, const OpenContext& context) {
  OpenContext input = context.for_input({});
  if (join.type == JoinType::Inner || join.type == JoinType::Right ||
      join.type == JoinType::RightSemi || join.type == JoinType::RightAnti) {
    input.filters = filters_on(context.filters, output_set(join.right()));
  }
  return input;
}

OpenContext context_for_probe(const Join& join, const JoinLayout& layout,
                              const OpenContext& context) {
  OpenContext input = context.for_input({});
  if (!layout.tracks_build_rows()) {
    input.filters = filters_on(context.filters, output_set(join.left()));
  }
  return input;
}

// A select list's subqueries run in the order written, and the earlier ones lie on the left.
bool opens_left_first(const Join& join) {
  return join.keeps_left_order && !effects_of_plan(join.right()).empty();
}

}  // namespace

Task<Stream> open_join(const Join& join, OpenContext context) {
  const OperatorContext work(context.query, join);
  const auto layout = std::make_shared<const JoinLayout>(join, context.needed, context.query);
  OpenContext probe_context = context_for_probe(join, *layout, context);
  std::optional<Stream> left;
  if (opens_left_first(join)) {
    left = co_await layout->probe.open(join.left(), probe_context, work.stats);
  }
  Stream right =
      co_await layout->build.open(join.right(), context_for_build(join, context), work.stats);
  BuildSide build = co_await read_build_side(std::move(right), *layout, work);

  if (build.spill) {
    if (!left)
      left = co_await layout->probe.open(join.left(), std::move(probe_context), work.stats);
    co_return co_await join_by_partitions(*std::move(left), std::move(build.spill), layout, work);
  }
  if (build.rows.rows() == 0 && layout->ignores_unmatched_probe_rows()) {
    co_return Stream{{}, layout->output};
  }
  const auto table = std::make_shared<JoinTable>(layout, work);
  co_await table->build(std::move(build.rows));
  if (layout->ignores_unmatched_probe_rows()) {
    const RuntimeFilters own = co_await make_probe_filters(*table, join.left());
    probe_context.filters.insert(probe_context.filters.end(), own.begin(), own.end());
  }
  if (!left) left = co_await layout->probe.open(join.left(), std::move(probe_context), work.stats);
  check_failed_keys(*left, table);
  co_return probe_table(*std::move(left), table);
}

}  // namespace asofdb
