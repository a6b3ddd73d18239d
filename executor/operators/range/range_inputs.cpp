#include "executor/operators/range/range_inputs.h"

#include <algorithm>

#include "executor/rows/extent_source.h"
#include "executor/temporal/encoded_rows.h"
#include "executor/temporal/gathered_side.h"
#include "executor/temporal/input_branches.h"
#include "executor/temporal/range_filters.h"
#include "executor/temporal/sliced_runs.h"
#include "executor/temporal/table_sides.h"
#include "planner/plan/plan_analysis.h"
#include "planner/ranges/range_conditions.h"

namespace asofdb {
namespace {

Task<std::vector<Batch>> load_chunk(GatheredRows& rows, size_t index) {
  co_return std::vector{co_await rows.load(rows.chunks()[index])};
}

class RangeOpener {
 public:
  RangeOpener(const TimeJoin& node, const TimeRange& range, OpenContext context)
      : node_(node),
        range_(range),
        context_(std::move(context)),
        forced_(context_.query.settings().debug_asof_strategy),
        right_input_(node.right()) {
    if (!keeps_unmatched_right()) {
      left_filters_ = filters_on(context_.filters, output_set(node.left()));
    }
    if (node.type == JoinType::Inner || node.type == JoinType::Right) {
      right_filters_ = filters_on(context_.filters, output_set(node.right()));
    }
  }

  Task<RangeInputs> open(RangeShape shape) {
    co_await start(std::move(shape));
    if (gathered_left_) co_await try_seek();
    if (inputs_.supplies.empty()) co_await try_slices();
    if (inputs_.supplies.empty()) co_await open_history();
    co_return std::move(inputs_);
  }

  Task<RangeSides> open_sides(RangeShape range_shape) {
    co_await start(std::move(range_shape));
    RangeSides sides{inputs_.setup};
    const bool has_few_left_rows = gathered_left_ != nullptr;
    if (!has_few_left_rows) {
      sides.left =
          co_await open_tables(InputChain(node_.left()), shape().left, left_filters_, true);
      if (!sides.left) co_await gather_left();
    }
    const bool is_left_gathered = gathered_left_ != nullptr;
    if (is_left_gathered) sides.left = std::move(gathered_left_);
    add_right_filters_around(shape(), sides.left->time_range(), join().query.settings(),
                             right_filters_);
    // Gathering drops the rows whose keys the left side lacks, if those are known.
    sides.right =
        co_await open_tables(right_input_, shape().right, right_filters_, !is_left_gathered);
    if (sides.right && has_few_left_rows) sides.sought_ranges = std::move(left_ranges_);
    if (!sides.right) sides.right = co_await gather(node_.right(), shape().right, right_filters_);
    join().stats.set_strategy(sides.sought_ranges.empty() ? sweep_name(*sides.left, *sides.right)
                                                          : "seek");
    co_return sides;
  }

 private:
  const JoinContext& join() const { return inputs_.setup->context; }
  const RangeShape& shape() const { return inputs_.setup->shape; }

  bool keeps_unmatched_right() const {
    return node_.type == JoinType::Right || node_.type == JoinType::Full;
  }
  bool ignores_unmatched_left() const {
    return node_.type == JoinType::Inner || node_.type == JoinType::Semi ||
           node_.type == JoinType::Right;
  }
  bool may_slice_right() const {
    return !keeps_unmatched_right() && !shape().has_ends() && forced_ != AsofStrategy::Sort;
  }

  bool expects_few_probes() const {
    if (keeps_unmatched_right()) return false;
    if (forced_ != AsofStrategy::Auto) return forced_ == AsofStrategy::Seek;
    return are_few_probes(node_.left().estimated_rows,
                          rows_to_scan(node_.right(), context_.query.transaction.rows));
  }

  // Gathers the left rows if they are expected to be few.
  Task<void> start(RangeShape shape) {
    const bool expects_few = expects_few_probes();
    // With few left rows the keys are hashed, which tells which of them the left side has.
    std::vector<KeyColumn> keys = expects_few
                                      ? hashed_key_columns(node_)
                                      : ranged_key_columns(node_, right_input_, context_.query);
    inputs_.setup =
        std::make_shared<RangeSetup>(context_.query, node_, std::move(keys), std::move(shape));
    if (expects_few) co_await gather_left();
  }

  Task<std::unique_ptr<GatheredSide>> gather(const PlanNode& input, const SideColumns& columns,
                                             RuntimeFilters filters) {
    Stream stream = co_await open_side(input, columns, context_, std::move(filters));
    co_return co_await gather_side(std::move(stream), columns, join());
  }

  // The right rows that none of them can match are then filtered out.
  Task<void> gather_left() {
    gathered_left_ = co_await gather(node_.left(), shape().left, left_filters_);
    join().keys.freeze();
    add_key_filters(shape().right, join().keys, right_filters_);
    GatheredRows& rows = gathered_left_->rows();
    if (rows.row_count() > max_range_probes) co_return;
    LeftRun run(join().memory());
    Ordinal end_limit = earliest_ordinal;
    OrdinalRange times;
    for (const GatheredRows::Chunk& chunk : rows.chunks()) {
      fill_run_from(co_await rows.load(chunk), shape(), run);
      for (uint32_t row = 0; row < run.size(); ++row) {
        if (run.keys[row] == unmatched_left_key || run.times_of(row).empty()) continue;
        times.include(left_ranges_.emplace_back(run.times_of(row)));
        if (shape().has_ends()) end_limit = std::max(end_limit, run.end_limits[row]);
      }
    }
    add_right_range_filters(shape(), times, end_limit, join().query.settings(), right_filters_);
  }

  // Null unless the input is tables. Those that are far from time order count only with
  // `may_partition`.
  Task<std::unique_ptr<Side>> open_tables(const InputChain& input, const SideColumns& columns,
                                          const RuntimeFilters& filters, bool may_partition) {
    std::vector<std::unique_ptr<Side>> sides;
    const std::vector<InputChain> branches =
        co_await input_branches(input, columns.is_left, context_);
    for (const InputChain& branch : branches) {
      auto table = co_await TableSide::try_open(branch, columns, filters, join());
      if (!table) co_return nullptr;
      co_await table->list_segments();
      const bool has_untimed_rows = columns.is_left && table->null_time_count() > 0;
      if (!table->overlaps_little() && (!may_partition || has_untimed_rows)) co_return nullptr;
      sides.push_back(co_await sliceable_side(std::move(table), columns, join()));
    }
    co_return as_one_side(std::move(sides), join());
  }

  Task<void> try_seek() {
    if (!may_slice_right() || gathered_left_->rows().row_count() > max_range_probes) co_return;
    auto right = co_await open_tables(right_input_, shape().right, right_filters_, false);
    if (!right) co_return;
    Int128 width = 0;
    for (const auto& [first, last] : left_ranges_) width = std::max(width, Int128{last} - first);
    const SlicePlan plan(*right, static_cast<double>(width), *inputs_.setup);
    TimeSlices left_slices = plan.left_slices(*gathered_left_);
    use_slices("seek", plan, {std::move(gathered_left_), std::move(left_slices)},
               {std::move(right), plan.right_slices_around(std::move(left_ranges_))});
  }

  Task<void> try_slices() {
    const std::optional<double> width = band_width(range_);
    if (!may_slice_right() || !width || range_.right_time()->type.is_float()) co_return;
    // For a small right side the history strategy is better: it is built once and stays in the
    // cache.
    const bool is_forced = forced_ != AsofStrategy::Auto;
    if (!is_forced && node_.right().estimated_rows <= static_cast<double>(join().slice_rows())) {
      co_return;
    }
    auto right = co_await open_tables(right_input_, shape().right, right_filters_, !gathered_left_);
    if (!right) co_return;
    const SlicePlan plan(*right, *width, *inputs_.setup);
    if (!is_forced && !plan.are_ranges_short()) co_return;
    std::unique_ptr<Side> left;
    if (!gathered_left_) {
      left = co_await open_tables(InputChain(node_.left()), shape().left, left_filters_, true);
    }
    if (!left && !gathered_left_) {
      if (!is_forced && node_.left().estimated_rows > node_.right().estimated_rows) co_return;
      co_await gather_left();
    }
    if (!left) left = std::move(gathered_left_);
    TimeSlices left_slices = plan.left_slices(*left);
    TimeSlices right_slices = plan.right_slices_for_band(left_slices);
    use_slices("slices", plan, {std::move(left), std::move(left_slices)},
               {std::move(right), std::move(right_slices)});
  }

  void use_slices(const char* name, const SlicePlan& plan, SlicedSide left, SlicedSide right) {
    join().stats.set_strategy(name);
    inputs_.supplies = {make_sliced_runs(inputs_.setup, plan, std::move(left), std::move(right))};
  }

  Task<void> open_history() {
    join().stats.set_strategy("history");
    Stream right = co_await open_side(node_.right(), shape().right, context_, right_filters_);
    append_encoding(right, inputs_.setup, shape().right, keeps_unmatched_right());
    const auto history = std::make_shared<StoredHistory>(inputs_.setup);
    co_await history->read(std::move(right));
    inputs_.history = history;
    if (history->row_count() == 0 && ignores_unmatched_left()) co_return;
    Stream left = co_await open_left_stream(*history);
    if (history->whole()) {
      inputs_.streamed_left = std::move(left);
    } else {
      inputs_.supplies = co_await history->sort_into_runs(std::move(left));
    }
  }

  Task<Stream> open_left_stream(const StoredHistory& history) {
    if (gathered_left_) {
      const std::shared_ptr<GatheredSide> side = std::move(gathered_left_);
      const MorselReader read = [side](MorselIndex index) {
        return load_chunk(side->rows(), index);
      };
      co_return Stream::from(make_morsel_source(side->rows().chunks().size(), read), {}, nullptr);
    }
    join().keys.freeze();
    if (ignores_unmatched_left()) {
      add_key_filters(shape().left, join().keys, left_filters_);
      add_left_range_filters(shape(), history.times(), history.least_end(), join().query.settings(),
                             left_filters_);
    }
    Stream left = co_await open_side(node_.left(), shape().left, context_, left_filters_);
    append_encoding(left, inputs_.setup, shape().left, !ignores_unmatched_left());
    co_return left;
  }

  const TimeJoin& node_;
  const TimeRange& range_;
  OpenContext context_;
  AsofStrategy forced_;
  InputChain right_input_;
  RuntimeFilters left_filters_;
  RuntimeFilters right_filters_;
  RangeInputs inputs_;
  std::unique_ptr<GatheredSide> gathered_left_;
  std::vector<OrdinalRange> left_ranges_;  // of the gathered rows, if those are few
};

}  // namespace

Stream RangeInputs::join(const MakeRunJoiner& joiner, ColumnList output) {
  OperatorStats* stats = &setup->context.stats;
  Stream joined = std::move(streamed_left);
  if (!joined.pipelines.empty()) {
    joined.append(make_run_operator(setup, history->whole(), joiner), output, stats);
  }
  joined.columns = std::move(output);
  for (std::shared_ptr<RunSupply>& supply : supplies) {
    joined.append_rows_of(
        Stream::from(make_run_source(setup, std::move(supply), joiner), joined.columns, stats));
  }
  return joined;
}

Task<RangeInputs> open_range_inputs(const TimeJoin& node, const TimeRange& range,
                                    ExprList left_payload, ExprList right_payload,
                                    OpenContext context) {
  RangeOpener opener(node, range, std::move(context));
  co_return co_await opener.open(
      RangeShape(node, range, std::move(left_payload), std::move(right_payload)));
}

Task<RangeSides> open_range_sides(const TimeJoin& node, const TimeRange& range,
                                  ExprList left_payload, ExprList right_payload,
                                  OpenContext context) {
  RangeOpener opener(node, range, std::move(context));
  co_return co_await opener.open_sides(
      RangeShape(node, range, std::move(left_payload), std::move(right_payload)));
}

}  // namespace asofdb
