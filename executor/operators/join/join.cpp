#include "executor/operators/join/join.h"

#include "executor/operators/join/build_side.h"
#include "executor/operators/join/failed_keys.h"
#include "executor/operators/join/probe_filters.h"
#include "executor/operators/join/probes.h"
#include "executor/operators/join/spilled_join.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_effects.h"

namespace asofdb {
namespace {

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
    const bool keeps_order = join.keeps_left_order && !layout->yields_only_build_rows();
    co_return co_await join_spilled(*std::move(left), std::move(build.spill), *layout, keeps_order,
                                    work);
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
  co_return probe_table(*std::move(left), table, true);
}

}  // namespace asofdb
