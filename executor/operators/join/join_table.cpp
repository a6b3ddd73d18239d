#include "executor/operators/join/join_table.h"

#include <algorithm>
#include <numeric>

namespace asofdb {
namespace {

// The strings of a small table become a dictionary, so that what follows the join works on codes.
Vector as_own_dictionary(const Vector& strings) {
  auto codes = std::make_shared<Buffer>(strings.size() * sizeof(uint32_t));
  std::iota(codes->as<uint32_t>(), codes->as<uint32_t>() + strings.size(), 0);
  return Vector::dictionary(std::make_shared<const Vector>(strings), strings.size(),
                            codes->as<uint32_t>(), codes);
}

}  // namespace

Task<void> JoinTable::build(BatchList list) {
  rows = co_await store_rows(std::move(list), layout->build.types(), context);
  const uint32_t size = rows.batch.size;
  for (Vector& column : rows.batch.columns) {
    if (size > 0 && size <= max_batch_rows && column.layout() == Layout::String &&
        column.is_flat()) {
      column = as_own_dictionary(column);
    }
  }
  for (const JoinMatch& match : layout->matches) {
    indexes.push_back(co_await JoinIndex::build(pick(rows.batch, match.build_keys).columns,
                                                match.matches_nulls, size, context));
  }
  if (layout->tracks_build_rows()) matched.resize(size, 0);
}

Vector JoinTable::gather(uint32_t position, Rows at, bool has_nulls) const {
  const Vector& column = rows.batch.columns[position];
  if (has_nulls) return take_or_null(column, at);
  return column.size() == 1 ? column.repeated(0, at.size()) : column.take(at);
}

Matcher::Matcher(const JoinTable& table, size_t match)
    : table_(table),
      match_(table.layout->matches[match]),
      index_(*table.indexes[match]),
      cache_(table.context.memory()) {
  if (!match_.residual.empty()) {
    residual_.emplace(match_.residual, match_.residual_ids, table.context.query.functions);
  }
}

void Matcher::find(const Batch& probe, uint32_t* first) {
  const std::vector<Vector> keys = pick(probe, match_.probe_keys).columns;
  const auto look_up = [this](std::span<const Vector> wanted, uint32_t count, uint32_t* heads) {
    index_.find(wanted, count, heads, scratch_);
  };
  if (std::ranges::any_of(keys, &Vector::is_dictionary)) {
    cache_.find(keys, probe.size, first, look_up);
  } else {
    look_up(keys, probe.size, first);
  }
  if (!match_.guard) return;
  const Vector& guard = probe.columns[*match_.guard];
  for (uint32_t row = 0; row < probe.size; ++row) {
    if (guard.is_null(row) || guard.at<int8_t>(row) == 0) first[row] = null_row;
  }
}

uint32_t Matcher::filter(const Batch& probe, uint32_t* probe_rows, uint32_t* build_rows,
                         uint32_t count) {
  if (!residual_ || count == 0) return count;
  Batch pairs = pick(probe, match_.residual_probe).take({probe_rows, count});
  for (const uint32_t position : match_.residual_build) {
    pairs.columns.push_back(table_.gather(position, {build_rows, count}));
  }
  passed_.resize(count);
  const uint32_t* passed = passed_.data();
  const uint32_t kept = residual_->select(pairs, passed_.data());
  for (uint32_t i = 0; kept < count && i < kept; ++i) {
    probe_rows[i] = probe_rows[passed[i]];
    build_rows[i] = build_rows[passed[i]];
  }
  return kept;
}

}  // namespace asofdb
