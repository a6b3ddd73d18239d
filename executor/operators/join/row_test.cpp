#include "executor/operators/join/row_test.h"

#include <algorithm>

#include "executor/rows/batch_step.h"
#include "executor/rows/select_rows.h"

namespace asofdb {
namespace {

Positions null_rejecting_keys(const Positions& keys, const JoinMatch& match) {
  Positions found;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (!match.matches_nulls[i]) found.push_back(keys[i]);
  }
  return found;
}

}  // namespace

RowTest RowTest::of_probe(const JoinMatch& match) {
  return {null_rejecting_keys(match.probe_keys, match), match.guard};
}

RowTest RowTest::of_build(const JoinMatch& match) {
  return {null_rejecting_keys(match.build_keys, match), std::nullopt};
}

bool RowTest::passes(const Batch& batch, uint32_t row) const {
  if (is_true) {
    const Vector& flags = batch.columns[*is_true];
    if (flags.is_null(row) || flags.at<int8_t>(row) == 0) return false;
  }
  return std::ranges::none_of(
      not_null, [&](uint32_t position) { return batch.columns[position].is_null(row); });
}

std::vector<uint32_t> RowTest::rows_of(const Batch& batch, bool wanted) const {
  std::vector<uint32_t> rows(batch.size);
  rows.resize(select_rows(batch.size, rows.data(),
                          [&](size_t row) { return passes(batch, row) == wanted; }));
  return rows;
}

Batch RowTest::filter(Batch batch, bool wanted) const {
  const std::vector<uint32_t> rows = rows_of(batch, wanted);
  if (rows.empty()) return {};
  return rows.size() == batch.size ? std::move(batch) : batch.take(rows);
}

Stream RowTest::filter(Stream stream, bool wanted) const {
  append_step(stream, [test = *this, wanted](Batch batch) {
    return test.filter(std::move(batch), wanted);
  });
  return stream;
}

}  // namespace asofdb
