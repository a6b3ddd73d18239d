#include "executor/operators/asof/strategy.h"

#include <algorithm>

#include "common/types/comparable.h"
#include "executor/operators/asof/joined_side.h"
#include "executor/operators/asof/seek.h"
#include "executor/ordered/closest_row_search.h"
#include "executor/temporal/gathered_side.h"
#include "executor/temporal/input_branches.h"
#include "executor/temporal/key_slices.h"
#include "executor/temporal/table_sides.h"
#include "functions/expr/expr_analysis.h"

namespace asofdb {
namespace {

constexpr uint64_t max_probes = 1 << 20;

bool is_few_probes(double left_rows, double right_rows) {
  return left_rows <= max_probes && left_rows * scanned_rows_per_probe <= right_rows;
}

class JoinPreparer {
 public:
  JoinPreparer(const AsofJoin& node, Slicing slicing, OpenContext context)
      : node_(node),
        slicing_(slicing),
        context_(std::move(context)),
        forced_(context_.query.settings().debug_asof_strategy),
        left_filters_(filters_for_left(node, context_.filters)),
        left_input_(node.left()),
        right_input_(node.right()) {}

  Task<std::unique_ptr<SlicedJoin>> prepare() {
    const bool expects_few = expects_few_probes();
    join_ = std::make_unique<SlicedJoin>(node_, key_columns(expects_few), context_);
    join_->has_few_left_rows = expects_few;
    if (expects_few) search_ = plan_search();
    if (!expects_few) co_await open_left_tables();
    if (!expects_few && !join_->left) co_await open_left_join();
    if (!join_->left) co_await gather_left();
    const bool has_searched = search_ && co_await search_right();
    if (!join_->right) co_await open_right_tables();
    if (!join_->right) {
      co_await gather_right(
          co_await open_side(node_.right(), join_->shape.right, context_, filters_for_right()));
    }
    join_->context.stats.set_strategy(has_searched ? "search" : strategy_name());
    co_return std::move(join_);
  }

 private:
  bool expects_few_probes() const {
    if (forced_ != AsofStrategy::Auto) return forced_ == AsofStrategy::Seek;
    return is_few_probes(node_.left().estimated_rows,
                         rows_to_scan(node_.right(), context_.query.transaction.rows));
  }

  // With few left rows the keys are hashed, which tells which of them the left side has.
  std::vector<KeyColumn> key_columns(bool expects_few) const {
    return expects_few ? hashed_key_columns(node_)
                       : ranged_key_columns(node_, right_input_, context_.query);
  }

  std::unique_ptr<ClosestRowSearch> plan_search() const {
    const JoinShape& shape = join_->shape;
    return ClosestRowSearch::plan(
        {node_, shape.left, shape.right, right_input_, shape.searches, shape.reach},
        context_.query);
  }

  // These leave the side unset if the input cannot be read that way.
  Task<void> open_left_tables() {
    const std::vector<InputChain> inputs = co_await input_branches(left_input_, true, context_);
    std::vector<std::unique_ptr<Side>> sides;
    for (const InputChain& input : inputs) {
      auto table =
          co_await TableSide::try_open(input, join_->shape.left, left_filters_, join_->context);
      if (!table) co_return;
      co_await table->list_segments();
      // Rows without a time go with their block's earliest, which could be one slice for them all.
      if (!table->overlaps_little() && table->null_time_count() > join_->context.slice_rows()) {
        co_return;
      }
      if (inputs.size() == 1) left_table_ = table.get();
      sides.push_back(co_await sliceable_side(std::move(table), join_->shape.left, join_->context));
    }
    join_->left = as_one_side(std::move(sides), join_->context);
  }

  Task<void> open_left_join() {
    // Each slice of the inner join can be read only once, and in order.
    const auto* inner = left_input_.base().as<AsofJoin>();
    if (inner == nullptr || must_walk(*inner) || node_.limit > 1 || !node_.bounds_time ||
        !has_ordinals(node_.left_time->type)) {
      co_return;
    }
    SideColumns columns = left_input_.resolve(join_->shape.left);
    if (!same_expr(*columns.time, *inner->left_time) || is_volatile(*columns.time)) co_return;
    OpenContext inner_context = context_.for_input(columns.columns_read());
    inner_context.needed.add_all(columns_of(*make_and(left_input_.conjuncts())));
    inner_context.filters = left_input_.resolve(left_filters_);
    auto inner_join = co_await prepare_asof_join(*inner, std::move(inner_context));
    join_->left = std::make_unique<JoinedSide>(std::move(inner_join), left_input_,
                                               std::move(columns), join_->context);
  }

  Task<void> gather_left() {
    Stream stream = co_await open_side(node_.left(), join_->shape.left, context_, left_filters_);
    if (search_) search_->watch_left_rows(stream);
    auto side = co_await gather_side(std::move(stream), join_->shape.left, join_->context);
    gathered_left_ = &side->rows();
    join_->left = std::move(side);
    join_->keys.freeze();
  }

  // Null if a sweep is better.
  Task<std::unique_ptr<Side>> seek_in(const InputChain& input) {
    if (gathered_left_ == nullptr || must_walk(node_)) co_return nullptr;
    const auto table =
        co_await TableSide::try_open(input, join_->shape.right, time_filter(), join_->context);
    if (!table || !co_await should_seek(*table)) co_return nullptr;
    auto candidates = std::make_unique<GatheredSide>(join_->shape.right, join_->context);
    if (!co_await seek_candidates(*gathered_left_, *table, join_->shape, join_->context,
                                  candidates->rows())) {
      co_return nullptr;
    }
    co_return candidates;
  }

  Task<bool> should_seek(const TableSide& table) const {
    if (forced_ != AsofStrategy::Auto) co_return forced_ == AsofStrategy::Seek;
    const uint64_t probes = gathered_left_->row_count();
    if (probes > max_probes) co_return false;
    co_return co_await table.has_rows(probes * scanned_rows_per_probe);
  }

  Task<void> open_right_tables() {
    const std::vector<InputChain> inputs = co_await input_branches(right_input_, false, context_);
    std::vector<std::unique_ptr<Side>> sides;
    bool has_sought = false;
    for (const InputChain& input : inputs) {
      if (std::unique_ptr<Side> candidates = co_await seek_in(input)) {
        sides.push_back(std::move(candidates));
        has_sought = true;
        continue;
      }
      auto table = co_await TableSide::try_open(input, join_->shape.right, filters_for_right(),
                                                join_->context);
      if (!table) co_return;
      co_await table->list_segments();
      if (inputs.size() == 1 && co_await try_slice_by_key(table)) co_return;
      // Gathering drops the rows whose keys the left side lacks, if those are known.
      if (!table->overlaps_little() && gathered_left_ != nullptr) co_return;
      sides.push_back(
          co_await sliceable_side(std::move(table), join_->shape.right, join_->context));
    }
    join_->right = as_one_side(std::move(sides), join_->context);
    has_sought_ = has_sought;
  }

  Task<bool> try_slice_by_key(std::unique_ptr<TableSide>& right) {
    if (slicing_ == Slicing::ByTime || forced_ == AsofStrategy::Sort || left_table_ == nullptr ||
        right->overlaps_little()) {
      co_return false;
    }
    // The result keeps the left side's order if that is time order.
    if (std::ranges::all_of(left_table_->segments(), &TimedSegment::is_sorted)) co_return false;
    std::optional<KeySlices> slices =
        co_await slice_by_key(*left_table_, *right, join_->rows_per_slice(), join_->context);
    if (!slices) co_return false;
    join_->key_slice_count = slices->count;
    join_->key_sliced_tables = {std::exchange(join_->left, std::move(slices->left)),
                                std::move(right)};
    join_->right = std::move(slices->right);
    co_return true;
  }

  Task<bool> search_right() {
    std::optional<Stream> found = co_await search_->open_right_rows();
    if (!found) co_return false;
    co_await gather_right(*std::move(found));
    co_return true;
  }

  Task<void> gather_right(Stream stream) {
    auto side = co_await gather_side(std::move(stream), join_->shape.right, join_->context);
    if (!has_ordinals(node_.right_time->type)) {
      const TimeRanks ranks(side->rows().wide_times(), join_->context.memory(),
                            join_->context.query.cancellation);
      co_await side->rows().assign_ranks(ranks);
      co_await gathered_left_->assign_ranks(ranks);
    }
    join_->right = std::move(side);
  }

  // The right times that any left row could match, where ordinals are the stored values.
  RuntimeFilters time_filter() const {
    const Expr* column = column_with_same_ordinals(*node_.right_time, context_.query.settings());
    if (column == nullptr || !node_.bounds_time || !has_ordinals(column->type) ||
        !is_own_comparable(column->type))
      return {};
    const OrdinalRange left = join_->left->time_range();
    ColumnFilter filter{left.empty() ? ColumnFilter::Kind::In : ColumnFilter::Kind::Range};
    const auto bound = [&](Int128 time) -> std::optional<ColumnFilter::Bound> {
      Value value = Value::of_integer(column->type, time);
      if (left.empty() || value.as_integer() != time) return std::nullopt;
      return ColumnFilter::Bound{std::move(value)};
    };
    if (const std::optional<Int128> distance = join_->shape.reach) {
      filter.lower = bound(left.first - *distance);
      filter.upper = bound(left.last + *distance);
    }
    if (node_.direction == AsofDirection::Backward) filter.upper = bound(left.last);
    if (node_.direction == AsofDirection::Forward) filter.lower = bound(left.first);
    return {{column->column, std::make_shared<const ColumnFilter>(std::move(filter))}};
  }

  RuntimeFilters filters_for_right() const {
    RuntimeFilters filters = time_filter();
    add_key_filters(join_->shape.right, join_->keys, filters);
    return filters;
  }

  std::string strategy_name() const {
    if (must_walk(node_)) return "walk";
    if (has_sought_) return "seek";
    if (join_->key_slice_count) return "by key";
    return sweep_name(*join_->left, *join_->right);
  }

  const AsofJoin& node_;
  Slicing slicing_;
  OpenContext context_;
  AsofStrategy forced_;
  RuntimeFilters left_filters_;
  InputChain left_input_;
  InputChain right_input_;
  std::unique_ptr<SlicedJoin> join_;
  std::unique_ptr<ClosestRowSearch> search_;
  TableSide* left_table_ = nullptr;  // if that is all of the left side
  GatheredRows* gathered_left_ = nullptr;
  bool has_sought_ = false;
};

}  // namespace

Task<std::unique_ptr<SlicedJoin>> prepare_asof_join(const AsofJoin& node, OpenContext context,
                                                    Slicing slicing) {
  JoinPreparer preparer(node, slicing, std::move(context));
  co_return co_await preparer.prepare();
}

}  // namespace asofdb
