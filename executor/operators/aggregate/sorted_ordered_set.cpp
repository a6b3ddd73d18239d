#include "executor/operators/aggregate/sorted_ordered_set.h"

#include <algorithm>

#include "common/types/comparable.h"
#include "common/vector/vector_builder.h"
#include "executor/operators/sort/sorter.h"
#include "executor/rows/batch_step.h"
#include "executor/rows/extent_source.h"
#include "executor/rows/key_changes.h"
#include "executor/rows/select_rows.h"
#include "functions/aggregates/ordered_set_aggregate.h"

namespace asofdb {
namespace {

// The rows to sort have a group's number, a value, and its comparable form if that differs.
class OrderedSetSort {
 public:
  OrderedSetSort(GroupTable& table, const GroupFeed& feed, const GroupFeed::Call& call,
                 OperatorContext context)
      : table_(table),
        feed_(feed),
        call_(call),
        function_(*OrderedSetAggregate::of(table.function(call.function))),
        context_(context),
        types_{TypeId::Int4, feed.types[call.args.back()]},
        charge_(context.memory()) {
    if (!is_own_comparable(types_[1])) types_.push_back(comparable_type(types_[1]));
    charge_.add(table.size() * sizeof(Group));
    groups_.resize(table.size());
  }

  Task<void> run(Stream spilled) {
    const auto read = [this](MorselIndex i) {
      return read_state(table_.source_states(call_.function)[i]);
    };
    Stream rows = Stream::from(
        make_morsel_source(table_.source_states(call_.function).size(), read), {}, nullptr);
    append_step(rows, [this](Batch batch) { return rows_of_state(std::move(batch)); }, true);
    append_step(spilled, [this](const Batch& batch) { return rows_of_input(batch); }, true);
    rows.append_rows_of(std::move(spilled));
    SortSpec spec{types_, {SortBy{0}, SortBy{key_position(), function_.is_descending()}}};
    const auto sorted = co_await sort_stream(std::move(rows), std::move(spec), context_);
    table_.set_results(call_.function, co_await read_results(*sorted));
  }

 private:
  struct Group {
    uint64_t count = 0;
    Value direct;
  };

  uint32_t key_position() const { return types_.size() - 1; }

  // The call's arguments, and then the group's number.
  Task<std::vector<Batch>> read_state(GroupTable::SourceState source) const {
    std::vector<Batch> batches;
    std::vector<Vector> columns = function_.collected(source.state, context_.query.functions);
    if (columns.empty()) co_return batches;
    const uint32_t count = columns.back().size();
    if (columns.size() > 1) columns[0] = columns[0].repeated(0, count);
    columns.push_back(Vector::constant(Value::of(TypeId::Int4, source.group), count));
    append_slices({std::move(columns), count}, context_.query.batch_rows(), batches);
    co_return batches;
  }

  Batch rows_of_state(Batch batch) {
    const std::vector<uint32_t> groups(batch.size, batch.columns.back().at<uint32_t>(0));
    batch.columns.pop_back();
    return count_rows(groups, batch);
  }

  Batch rows_of_input(const Batch& batch) {
    const Rows groups = table_.find(batch, feed_);
    const Vector& values = batch.columns[call_.args.back()];
    const Vector* filter = call_.filter ? &batch.columns[*call_.filter] : nullptr;
    std::vector<uint32_t> rows(batch.size);
    rows.resize(select_rows(batch.size, rows.data(), [&](size_t row) {
      return !values.is_null(row) &&
             (filter == nullptr || (!filter->is_null(row) && filter->at<int8_t>(row) != 0));
    }));
    if (rows.empty()) return {};
    const Batch args = pick(batch, call_.args).take(rows);
    for (uint32_t& row : rows) row = groups[row];
    return count_rows(rows, args);
  }

  // Notes the call's arguments in their groups, and returns them as rows to sort.
  Batch count_rows(Rows groups, const Batch& args) {
    VectorBuilder numbers(TypeId::Int4, args.size);
    for (uint32_t row = 0; row < args.size; ++row) {
      numbers.set(row, groups[row]);
      Group& group = groups_[groups[row]];
      if (group.count++ > 0 || args.columns.size() == 1) continue;
      group.direct = args.columns[0].value_at(row);
      charge_.add(group.direct.bytes().size());
    }
    Batch rows{{numbers.finish(), args.columns.back()}, args.size};
    if (types_.size() > 2) rows.columns.push_back(to_comparable(args.columns.back()));
    return rows;
  }

  Task<Vector> read_results(SortedSlabs& sorted) {
    VectorBuilder results(function_.result_type(), groups_.size(), &context_.memory());
    for (uint32_t group = 0; group < groups_.size(); ++group) {
      if (groups_[group].count == 0) results.set_null(group);
    }
    const Positions all = first_positions(types_.size());
    RunFinder runs({0, key_position()});
    for (size_t i = 0; i < sorted.count(); ++i) {
      const SortedBatch slab = co_await sorted.next();
      co_await context_.in_steps(slab.size(), context_.query.batch_rows(),
                                 [&](size_t begin, size_t end) {
                                   const Batch batch = slab.read(all, begin, end - begin);
                                   read_sorted(batch, runs.starts_in(batch), results);
                                 });
    }
    co_return results.finish();
  }

  // Counts each group down, to know where it ends.
  void read_sorted(const Batch& batch, Rows run_starts, VectorBuilder& results) {
    for (uint32_t begin = 0, end = 0; begin < batch.size; begin = end) {
      const auto number = batch.columns[0].at<uint32_t>(begin);
      Group& group = groups_[number];
      if (!reader_) reader_ = function_.open_reader(group.direct, group.count);
      end = begin + std::min<uint64_t>(group.count, batch.size - begin);
      const size_t runs = std::ranges::lower_bound(run_starts, end) - run_starts.begin();
      reader_->add(batch.columns[1], begin, end, run_starts.first(runs));
      run_starts = run_starts.subspan(runs);
      group.count -= end - begin;
      if (group.count == 0) std::exchange(reader_, nullptr)->set_result(results, number);
    }
  }

  GroupTable& table_;
  const GroupFeed& feed_;
  const GroupFeed::Call& call_;
  const OrderedSetAggregate& function_;
  const OperatorContext context_;
  std::vector<Type> types_;
  MemoryCharge charge_;
  std::vector<Group> groups_;
  std::unique_ptr<SortedValueReader> reader_;  // of the group that is being read
};

}  // namespace

Task<void> sort_ordered_set(GroupTable& table, const GroupFeed& feed, const GroupFeed::Call& call,
                            Stream rows, OperatorContext context) {
  OrderedSetSort sort(table, feed, call, context);
  co_await sort.run(std::move(rows));
}

}  // namespace asofdb
