#include "executor/ordered/closest_row_search.h"

#include <algorithm>

#include "catalog/context/catalog_context.h"
#include "catalog/schema/definitions.h"
#include "common/types/comparable.h"
#include "common/vector/vector_builder.h"
#include "executor/open_stream.h"
#include "executor/pipeline/transform.h"
#include "functions/expr/expr_analysis.h"
#include "planner/properties/failures.h"
#include "planner/simplify/expr_traits.h"
#include "planner/simplify/join_bounds.h"
#include "planner/simplify/order_preserving.h"
#include "storage/table/table_snapshot.h"

namespace asofdb {
namespace {

constexpr uint64_t max_searched_rows = 1 << 20;

// The expression without the casts that an index on its operand sees through.
const Expr& indexed_operand(const Expr& expr) {
  const bool widens_integer =
      expr.type.is_integer() && is_widening_cast(expr) && expr.args[0]->type.is_integer();
  return widens_integer ? *expr.args[0] : without_relabeling(expr);
}

// In an index, all integers are spelled alike.
bool are_spelled_alike(Type a, Type b) {
  return (a.is_integer() && b.is_integer()) ||
         (a.scale == b.scale && comparable_type(a).layout() == comparable_type(b).layout());
}

std::vector<Rank> ranks_of(const Vector& values, const Ranking& ranking) {
  std::vector<Rank> ranks(values.size());
  ranking.write_ranks(values, ranks.data());
  return ranks;
}

Value value_for_column(const Value& value, Type column) {
  if (value.is_null()) return Value::null(column);
  return column.is_integer() ? Value::of_integer(column, value.as_integer())
                             : value.retyped(column);
}

}  // namespace

class ClosestRowSearch::Watcher final : public TransformState {
 public:
  explicit Watcher(ClosestRowSearch* search) : search_(*search) {}

 private:
  Batch transform(Batch batch) override {
    const std::lock_guard lock(search_.mutex_);
    search_.left_row_count_ += batch.size;
    const size_t max_bytes = search_.work_.query.memory_share() / 32;
    if (search_.left_charge_.bytes() + batch.byte_size() > max_bytes) search_.max_left_rows_ = 0;
    if (search_.left_row_count_ > search_.max_left_rows_) return batch;
    search_.left_charge_.add(batch.byte_size());
    for (Vector& column : search_.left_batches_.emplace_back(batch).columns) {
      column = column.compacted();
    }
    return batch;
  }

  ClosestRowSearch& search_;
};

ClosestRowSearch::ClosestRowSearch(const Inputs& inputs, const Scan& scan, QueryContext& query)
    : inputs_(inputs),
      scan_(scan),
      work_(query, scan),
      filters_(scan, inputs.right_input.conjuncts(), {}, query.functions),
      right_(inputs.right_input.resolve(inputs.right)),
      left_charge_(work_.memory()) {
  const uint64_t rows = query.settings().debug_asof_strategy == AsofStrategy::Seek
                            ? max_searched_rows
                            : query.transaction.rows.of(scan)->live_rows() / scanned_rows_per_probe;
  max_left_rows_ = std::min(rows, max_searched_rows) /
                   std::max<uint64_t>((uint64_t{inputs.join.limit} + inputs.join.offset) / 4, 1);
}

std::unique_ptr<ClosestRowSearch> ClosestRowSearch::plan(const Inputs& inputs,
                                                         QueryContext& query) {
  const auto* scan = inputs.right_input.base().as<Scan>();
  if (scan == nullptr || scan->sample || !inputs.join.bounds_time) return nullptr;
  if (scan->table->indexes.empty() && !inputs.join.left_time->is(ExprKind::Constant))
    return nullptr;
  std::unique_ptr<ClosestRowSearch> search(new ClosestRowSearch(inputs, *scan, query));
  if (search->max_left_rows_ == 0 || !search->find_order()) return nullptr;
  search->find_keys();
  search->collect_further_conditions();
  const SearchPath& path = search->path_;
  const bool pays =
      path.index ? !path.keys.empty() : search->nulls_first_ && search->pair_conjuncts_.empty();
  return pays ? std::move(search) : nullptr;
}

std::optional<uint32_t> ClosestRowSearch::column_of(const Expr& expr) const {
  const Expr& column = indexed_operand(expr);
  if (!column.is(ExprKind::Column)) return std::nullopt;
  const auto found = std::ranges::find(scan_.columns, column.column, &ScanColumn::id);
  return found == scan_.columns.end() ? std::nullopt : std::optional(found->index);
}

// The planner writes a search from the end of time as one for `coalesce(time, an end)`, whose ties
// go by the time itself.
bool ClosestRowSearch::find_order() {
  const AsofJoin& join = inputs_.join;
  const Expr* time = right_.time.get();
  if (time->is(ExprKind::Coalesce) && time->args.size() == 2 && !join.tie_order.empty()) {
    const auto [tied, descending, nulls_first] = join.tie_order[0];
    const auto is_end = [&](const Expr& expr, bool is_greatest) {
      return expr.is(ExprKind::Constant) && expr.value == extreme_value(time->type, is_greatest);
    };
    if (join.direction != (descending ? AsofDirection::Backward : AsofDirection::Forward) ||
        join.is_strict || join.tolerance || !is_end(*join.left_time, descending) ||
        !is_end(*time->args[1], nulls_first == descending) ||
        !same_expr(*inputs_.right_input.resolve(tied), *time->args[0])) {
      return false;
    }
    nulls_first_ = nulls_first;
    time = time->args[0].get();
  }
  const std::optional<uint32_t> column = column_of(*time);
  if (!column || !has_spans(time->type) || !are_spelled_alike(join.left_time->type, time->type)) {
    return false;
  }
  time_column_ = *column;
  return true;
}

void ClosestRowSearch::find_keys() {
  std::vector<uint32_t> columns;
  for (size_t key = 0; key < right_.keys.size(); ++key) {
    const std::optional<uint32_t> column = column_of(*right_.keys[key]);
    if (!column || std::ranges::count(columns, *column) > 0 ||
        !are_spelled_alike(inputs_.left.keys[key]->type, scan_.table->columns[*column].type)) {
      continue;
    }
    keys_.push_back({*column, key});
    columns.push_back(*column);
  }
  path_ =
      choose_search_path(scan_, filters_, columns, GroupsFrom::Join, order_for(inputs_.searches[0]),
                         work_.query.functions.catalog->catalog());
  std::erase_if(keys_, [&](const KeyOfTable& key) {
    return std::ranges::count(path_.keys, key.column, &SearchPath::Key::column) == 0;
  });
}

// A pair on which a condition fails counts as a match, so that the join meets it and raises.
void ClosestRowSearch::collect_further_conditions() {
  const AsofJoin& join = inputs_.join;
  const auto first_unused_id = static_cast<ColumnId>(work_.query.columns.size());
  for (size_t i = 0; i < inputs_.left.match_exprs().size(); ++i) {
    left_ids_.push_back(first_unused_id + i);
  }
  for (const ExprPtr& column : inputs_.left.payload) {
    const bool is_named = column->is(ExprKind::Column);
    left_ids_.push_back(is_named ? column->column : first_unused_id + left_ids_.size());
  }
  for (size_t key = 0; key < join.keys.size(); ++key) {
    if (std::ranges::count(keys_, key, &KeyOfTable::key) > 0) continue;
    const ExprPtr left = make_column(left_ids_[1 + key], join.keys[key].left->type);
    pair_conjuncts_.push_back(
        TimeJoinKey{left, right_.keys[key], join.keys[key].matches_nulls}.equality());
  }
  for (const ExprPtr& conjunct : join.extra_conjuncts) {
    const ExprPtr& written = is_recheck(conjunct) ? conjunct->args[0] : without_prefilter(conjunct);
    pair_conjuncts_.push_back(inputs_.right_input.resolve(written));
  }
  for (ExprPtr& conjunct : pair_conjuncts_) {
    if (may_raise(*conjunct)) conjunct = make_exact_prefilter(conjunct);
  }
}

LeadingOrder ClosestRowSearch::order_for(Search search) const {
  LeadingOrder order{time_column_, !search.is_forward, nulls_first_.value_or(false)};
  // The two searches for the nearest row share one path.
  if (inputs_.searches.size() > 1) return order;
  for (const SortKey& key : std::span(inputs_.join.tie_order).subspan(nulls_first_ ? 1 : 0)) {
    const std::optional<uint32_t> column = column_of(*inputs_.right_input.resolve(key.expr));
    if (!column || key.descending != order.descending || key.nulls_first != key.descending) break;
    order.then_by.push_back(*column);
  }
  return order;
}

void ClosestRowSearch::watch_left_rows(Stream& stream) {
  stream.append(make_operator<Watcher>(this), stream.columns, nullptr);
}

Batch ClosestRowSearch::all_left_rows() {
  Batch all{{}, static_cast<uint32_t>(left_row_count_)};
  for (size_t column = 0; !left_batches_.empty() && column < left_ids_.size(); ++column) {
    std::vector<Vector> pieces;
    pieces.reserve(left_batches_.size());
    for (const Batch& batch : left_batches_) pieces.push_back(batch.columns[column]);
    all.columns.push_back(concatenate(pieces[0].type(), pieces));
  }
  left_batches_.clear();
  return all;
}

// For each left row, the ranks within its bound, its tolerance and any further bounds on the time.
std::vector<RankRange> ClosestRowSearch::ranges_for(const Batch& left, Search search,
                                                    const Ranking& ranking) const {
  std::vector<RankRange> ranges(left.size, all_ranks);
  const bool has_reach = inputs_.reach && is_own_comparable(ranking.type());
  const std::vector<Rank> times = ranks_of(left.columns[0], ranking);
  for (uint32_t row = 0; row < left.size && !nulls_first_; ++row) {
    ranges[row] = ranking.passing(times[row], !search.is_forward, search.is_strict);
    if (has_reach) ranges[row].last = times[row] + *inputs_.reach;
    if (left.columns[0].is_null(row)) ranges[row] = no_ranks;
  }
  const ColumnSet right(ids_of(filters_.columns));
  for (const ExprPtr& conjunct : pair_conjuncts_) {
    const std::optional<JoinBound> bound = as_join_bound(*without_prefilter(conjunct), right);
    if (!bound || column_of(*bound->right) != time_column_ ||
        !are_spelled_alike(bound->left->type, ranking.type())) {
      continue;
    }
    Evaluator evaluator({make_or_null(bound->left)}, left_ids_, work_.query.functions);
    for (uint32_t begin = 0; begin < left.size; begin += max_batch_rows) {
      const Batch some = left.slice(begin, std::min(max_batch_rows, left.size - begin));
      const std::vector<Rank> ranks = ranks_of(evaluator.evaluate(some)[0], ranking);
      for (uint32_t i = 0; i < some.size; ++i) {
        if (ranks[i] == ranking.of_null()) continue;
        ranges[begin + i] =
            ranges[begin + i].within(ranking.passing(ranks[i], bound->is_upper, bound->is_strict));
      }
    }
  }
  return ranges;
}

// Returns the left row of each probe.
std::vector<uint32_t> ClosestRowSearch::add_probes(LeadingSearch& search, const Batch& left,
                                                   std::span<const RankRange> ranges) const {
  std::vector<Vector> values;
  const Vector* first_key = nullptr;
  for (const SearchPath::Key& key : path_.keys) {
    const auto joined = std::ranges::find(keys_, key.column, &KeyOfTable::column);
    const Vector* given = joined == keys_.end() ? nullptr : &left.columns[1 + joined->key];
    if (values.empty()) first_key = given;
    values.push_back(
        to_comparable(given ? *given : Vector::constant(key.listed->at(0), left.size)));
  }
  std::vector<uint32_t> left_rows;
  for (uint32_t row = 0; row < left.size; ++row) {
    const auto matches_nothing = [&](const KeyOfTable& key) {
      return !inputs_.join.keys[key.key].matches_nulls && left.columns[1 + key.key].is_null(row);
    };
    if (ranges[row].empty() || std::ranges::any_of(keys_, matches_nothing)) continue;
    if (search.add_probe(values, row, ranges[row]) < left_rows.size()) continue;
    left_rows.push_back(row);
    if (first_key == nullptr || left.size > max_tested_keys) continue;
    search.first_keys.push_back(value_for_column(first_key->value_at(row),
                                                 scan_.table->columns[path_.keys[0].column].type));
  }
  return left_rows;
}

ProbeTest ClosestRowSearch::test_for(const Batch& left, std::vector<uint32_t> left_rows) const {
  struct Test {
    Task<void> keep_matches(const Segment& segment, std::vector<RankedRow>& rows) {
      const std::vector<ColumnDataPtr> data = co_await load_columns(segment, right_columns);
      std::vector<uint32_t> passed(std::min<size_t>(rows.size(), max_batch_rows));
      size_t kept = 0;
      for (size_t begin = 0; begin < rows.size(); begin += max_batch_rows) {
        std::vector<uint32_t> lefts;
        std::vector<uint32_t> rights;
        for (size_t i = begin; i < std::min(rows.size(), begin + max_batch_rows); ++i) {
          lefts.push_back(left_rows[rows[i].probe]);
          rights.push_back(rows[i].row);
        }
        Batch pairs = left.take(lefts);
        for (const ColumnDataPtr& column : data) pairs.columns.push_back(column->gather(rights));
        const uint32_t count = evaluator.select(pairs, passed.data());
        for (uint32_t i = 0; i < count; ++i) rows[kept++] = rows[begin + passed[i]];
      }
      rows.resize(kept);
    }

    Batch left;
    std::vector<uint32_t> left_rows;
    std::vector<ScanColumn> right_columns;
    Evaluator evaluator;
  };
  const ColumnSet read = columns_of(*make_and(pair_conjuncts_));
  Batch left_read{{}, left.size};
  ColumnList ids;
  for (size_t i = 0; i < left_ids_.size(); ++i) {
    if (!read.contains(left_ids_[i])) continue;
    left_read.columns.push_back(left.columns[i]);
    ids.push_back(left_ids_[i]);
  }
  std::vector<ScanColumn> right_columns = scan_columns_in(filters_.columns, read);
  for (const ScanColumn& column : right_columns) ids.push_back(column.id);
  const auto test =
      std::make_shared<Test>(std::move(left_read), std::move(left_rows), std::move(right_columns),
                             Evaluator(pair_conjuncts_, ids, work_.query.functions));
  return [test](const Segment& segment, std::vector<RankedRow>& rows) {
    return test->keep_matches(segment, rows);
  };
}

Task<std::optional<Stream>> ClosestRowSearch::open_right_rows() {
  if (left_row_count_ > max_left_rows_) co_return std::nullopt;
  const Batch left = all_left_rows();
  FoundRows found(work_.memory());
  for (const Search direction : left.size > 0 ? inputs_.searches : std::span<const Search>()) {
    const LeadingOrder order = order_for(direction);
    LeadingSearch search(scan_, filters_, order, inputs_.join.limit + inputs_.join.offset, path_,
                         work_);
    search.shares_probes = pair_conjuncts_.empty();
    std::vector<uint32_t> rows =
        add_probes(search, left, ranges_for(left, direction, search.ranking));
    if (!search.shares_probes) search.probe_test = test_for(left, std::move(rows));
    if (!co_await search.run(found, nullptr)) co_return std::nullopt;
  }
  Stream stream = co_await read_found_rows(
      std::move(found), scan_columns_in(filters_.columns, right_.columns_read()), work_);
  ExprList exprs = right_.match_exprs();
  exprs.insert(exprs.end(), right_.payload.begin(), right_.payload.end());
  append_expressions(stream, exprs, work_.query);
  co_return stream;
}

}  // namespace asofdb
