#include "executor/write/upsert.h"

#include <algorithm>
#include <unordered_set>

#include "common/vector/vector_builder.h"
#include "executor/operators/common_tables.h"
#include "executor/operators/input_columns.h"

namespace asofdb {
namespace {

SqlError affected_twice() {
  return SqlError(SqlState::CardinalityViolation,
                  "ON CONFLICT DO UPDATE command cannot affect row a second time")
      .with_hint("Leave at most one proposed row for each key, as DISTINCT ON does.");
}

Batch in_proposed_order(const Batch& proposed, const Batch& updated, Rows inserted,
                        Rows updated_positions) {
  Batch merged = proposed;
  for (size_t i = 0; i < updated.columns.size(); ++i) {
    VectorBuilder builder(proposed.columns[i].type(), proposed.size);
    builder.copy(proposed.columns[i], 0);
    builder.scatter(updated.columns[i], updated_positions);
    merged.columns[i] = builder.finish();
  }
  std::vector<uint32_t> changed;
  std::ranges::merge(inserted, updated_positions, std::back_inserter(changed));
  return merged.take(changed);
}

}  // namespace

Upsert::Upsert(const Modify& node, const OpenContext& context, RowWriter& writer,
               ReturnedRows& returned)
    : node_(node),
      conflict_(*node.on_conflict),
      context_(context),
      writer_(writer),
      returned_(returned),
      generator_(node, context.query.functions) {
  if (!conflict_.updates()) return;
  const FunctionContext& functions = context.query.functions;
  ColumnList names = conflict_.existing_columns;
  std::ranges::copy(conflict_.excluded_columns, std::back_inserter(names));
  if (conflict_.condition) condition_.emplace(ExprList{conflict_.condition}, names, functions);
  std::ranges::copy(conflict_.subquery_columns, std::back_inserter(names));
  updated_row_.emplace(conflict_.updated_row, names, functions);
}

Task<void> Upsert::apply(Batch proposed) {
  const std::vector<RowAddress> holders =
      co_await writer_.insert_unless_taken(proposed, conflict_.keys, conflict_.updates());
  std::vector<uint32_t> inserted;
  std::vector<uint32_t> conflicting;
  for (uint32_t row = 0; row < proposed.size; ++row) {
    (holders[row] == no_row_address ? inserted : conflicting).push_back(row);
  }
  if (!updated_row_) conflicting.clear();
  Batch updated;
  if (!conflicting.empty()) updated = co_await update_holders(proposed, holders, conflicting);
  if (!returned_.has_columns()) co_return returned_.count(inserted.size() + updated.size);
  co_await returned_.add(in_proposed_order(proposed, updated, inserted, conflicting));
}

Task<Batch> Upsert::update_holders(const Batch& proposed, const std::vector<RowAddress>& holders,
                                   std::vector<uint32_t>& conflicting) {
  std::vector<RowAddress> addresses;
  for (const uint32_t row : conflicting) {
    if (writer_.has_touched(holders[row])) throw affected_twice();
    addresses.push_back(holders[row]);
  }
  Batch pairs = co_await writer_.fetch(addresses);
  std::ranges::move(proposed.take(conflicting).columns, std::back_inserter(pairs.columns));
  const std::vector<uint32_t> chosen = co_await choose(pairs);

  std::unordered_set<RowAddress> updated_rows;
  size_t count = 0;
  for (uint32_t i = 0; i < addresses.size(); ++i) {
    if (updated_rows.contains(addresses[i])) throw affected_twice();
    if (count == chosen.size() || chosen[count] != i) continue;
    updated_rows.insert(addresses[i]);
    addresses[count] = addresses[i];
    conflicting[count++] = conflicting[i];
  }
  addresses.resize(count);
  conflicting.resize(count);
  if (count == 0) co_return Batch();
  Batch updated{updated_row_->evaluate(pairs), pairs.size};
  generator_.fill(updated);
  co_await writer_.update(addresses, std::move(pairs), updated);
  co_return updated;
}

Task<std::vector<uint32_t>> Upsert::choose(Batch& pairs) {
  std::vector<uint32_t> chosen = first_positions(pairs.size);
  if (condition_) {
    chosen.resize(condition_->select(pairs, chosen.data()));
    pairs = pairs.take(chosen);
  }
  if (conflict_.subquery_columns.empty()) co_return chosen;

  const Batch results = co_await run_subqueries(pairs);
  const auto origin_of = [&](uint32_t row) { return results.columns[0].at<int32_t>(row); };
  std::vector<uint32_t> order = first_positions(results.size);
  std::ranges::sort(order, {}, origin_of);
  chosen.clear();
  for (const uint32_t row : order) chosen.push_back(origin_of(row));
  pairs = pairs.take(chosen);
  std::ranges::move(results.take(order).columns, std::back_inserter(pairs.columns));
  co_return chosen;
}

Task<Batch> Upsert::run_subqueries(Batch pairs) {
  const OperatorContext work(context_.query, node_);
  VectorBuilder numbers(TypeId::Int4, pairs.size);
  for (uint32_t row = 0; row < pairs.size; ++row) numbers.set(row, static_cast<int32_t>(row));
  pairs.columns.push_back(numbers.finish());
  KeptRows kept{.list = std::make_shared<BatchList>(work.memory()), .rows = pairs.size};
  kept.list->add(std::move(pairs));
  OpenContext context = context_;
  provide_cte_rows(context, conflict_.pairs_cte, std::move(kept));

  InputColumns columns(work.query);
  for (const ColumnId id : conflict_.subquery_columns) columns.append(work.query.columns.ref(id));
  Stream stream = co_await columns.open(node_.right(), std::move(context), work.stats);
  BatchList list = co_await collect(std::move(stream), work);
  Batch results{{}, static_cast<uint32_t>(list.rows())};
  for (size_t i = 0; i < columns.types().size(); ++i) {
    results.columns.push_back(concatenate(columns.types()[i], list.take_column(i).parts));
  }
  co_return results;
}

}  // namespace asofdb
