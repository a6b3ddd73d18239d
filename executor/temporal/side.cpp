#include "executor/temporal/side.h"

#include "common/vector/vector_builder.h"
#include "functions/expr/expr_analysis.h"

namespace asofdb {

Task<void> JoinContext::run_workers(size_t job_count,
                                    const std::function<Task<void>()>& start) const {
  std::vector<Task<void>> workers;
  while (workers.size() < std::min(job_count, query.scheduler.worker_count())) {
    workers.push_back(start());
  }
  return when_all(query.scheduler, std::move(workers));
}

ExprList SideColumns::match_exprs() const {
  ExprList exprs{time};
  exprs.insert(exprs.end(), keys.begin(), keys.end());
  if (guard) exprs.push_back(guard);
  return exprs;
}

std::vector<Type> SideColumns::payload_types() const {
  std::vector<Type> types;
  for (const ExprPtr& expr : payload) types.push_back(expr->type);
  return types;
}

ColumnSet SideColumns::columns_read() const {
  ColumnSet columns;
  for (const ExprPtr& expr : match_exprs()) add_columns_of(*expr, columns);
  for (const ExprPtr& expr : payload) add_columns_of(*expr, columns);
  return columns;
}

Task<Stream> open_side(const PlanNode& input, const SideColumns& columns, OpenContext context,
                       RuntimeFilters filters) {
  context.needed = columns.columns_read();
  context.filters = std::move(filters);
  Stream stream = co_await open_stream(input, context);
  ExprList exprs = columns.match_exprs();
  exprs.insert(exprs.end(), columns.payload.begin(), columns.payload.end());
  append_expressions(stream, exprs, context.query);
  co_return stream;
}

void SliceRows::clear() {
  times.clear();
  keys.clear();
  piece_ends.clear();
  is_known_sorted = true;
}

void SliceRows::check_size() const {
  // Row numbers are 32 bits, and the payload holds rows for both sides and both directions.
  if (times.size() >= null_row / 4) {
    throw SqlError(SqlState::ProgramLimitExceeded,
                   "time join has more than 2^30 rows with one time");
  }
}

void SliceRows::reorder_keys(Rows order, PodArray<KeyId>& spare) {
  spare.resize(keys.size());
  KeyId* __restrict reordered = spare.data();
  const KeyId* old = keys.data();
  for (size_t i = 0, size = spare.size(); i < size; ++i) reordered[i] = old[order[i]];
  std::swap(spare, keys);
}

bool SliceRows::end_piece() {
  check_size();
  if (size() == (piece_ends.empty() ? 0 : piece_ends.back())) return false;
  piece_ends.push_back(size());
  return true;
}

void SideReader::copy_payload(size_t piece, Selection rows, std::span<VectorBuilder> out,
                              uint32_t begin) {
  const Batch batch = payload(piece, rows);
  for (size_t column = 0; column < out.size(); ++column)
    out[column].copy(batch.columns[column], begin);
}

MatchEncoder::MatchEncoder(const SideColumns& columns, KeySpace& keys)
    : columns_(columns),
      encoder_(keys, columns.is_left ? unmatched_left_key : unwanted_right_key) {}

void MatchEncoder::encode(std::span<const Vector> match, Ordinal null_time, Ordinal* times,
                          KeyId* keys) {
  const Vector& time = match[0];
  const uint32_t size = time.size();
  if (has_ordinals(time.type())) to_ordinals(time, times);
  if (keys == nullptr) return;
  encoder_.encode(match.subspan(1, columns_.keys.size()), size, keys);
  for (uint32_t row = 0; time.may_have_nulls() && row < size; ++row) {
    if (!time.is_null(row)) continue;
    times[row] = null_time;
    keys[row] = encoder_.no_match();
  }
  for (uint32_t row = 0; columns_.guard && row < size; ++row) {
    const Vector& guard = match.back();
    if (guard.is_null(row) || guard.at<int8_t>(row) == 0) keys[row] = encoder_.no_match();
  }
}

void MatchEncoder::append(std::span<const Vector> match, Ordinal null_time, SliceRows& rows) {
  const uint32_t size = match[0].size();
  const bool has_keys = columns_.is_left || !columns_.keys.empty();
  encode(match, null_time, rows.times.extend(size), has_keys ? rows.keys.extend(size) : nullptr);
}

}  // namespace asofdb
