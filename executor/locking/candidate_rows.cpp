#include "executor/locking/candidate_rows.h"

#include "executor/rows/kept_rows.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"

namespace asofdb {
namespace {

// How many rows are computed at first. It is enough for a job queue that a few hundred clients poll
// with SKIP LOCKED.
constexpr int64_t first_candidates = 256;

// Whether it can be run twice, and each of its rows has an address of its own.
bool is_plain_reading(const PlanNode& input) {
  return !any_node(input, [](const PlanNode& node) {
    const bool is_plain = node.kind == PlanKind::Scan || node.kind == PlanKind::Filter ||
                          node.kind == PlanKind::Project || node.kind == PlanKind::Sort;
    return !is_plain || is_volatile_node(node);
  });
}

PlanPtr first_candidates_of(const PlanNode& input) {
  auto limit = make_node<Limit>(copy_plan(input));
  limit->count = make_constant(Value::int8(first_candidates));
  PlanNode* below = limit->input().get();
  while (below->kind == PlanKind::Project) below = below->input().get();
  if (auto* sort = below->as<Sort>()) sort->top = first_candidates;
  return limit;
}

// For EXPLAIN ANALYZE, which knows only the original.
void credit_work(const PlanNode& copy, const PlanNode& original, PlanStats& stats) {
  const OperatorStats& done = stats.of(copy);
  OperatorStats& shown = stats.of(original);
  shown.rows += done.rows;
  shown.nanoseconds += done.nanoseconds;
  shown.blocks_read += done.blocks_read;
  shown.blocks_skipped += done.blocks_skipped;
  if (!copy.inputs.empty()) credit_work(copy.input(), original.input(), stats);
}

}  // namespace

CandidateRows::CandidateRows(const LockRows& node, InputColumns columns, OpenContext context)
    : node_(node), columns_(std::move(columns)), context_(std::move(context)) {}

Task<void> CandidateRows::compute() {
  if (!node_.is_limited || !is_plain_reading(node_.input())) {
    co_await read_from(node_.input());
    co_return;
  }
  first_rows_ = first_candidates_of(node_.input());
  has_more_ = co_await read_from(*first_rows_) == first_candidates;
  credit_work(*first_rows_->input(), node_.input(), context_.query.stats);
}

Task<uint64_t> CandidateRows::read_from(const PlanNode& input) {
  const OperatorContext work(context_.query, node_);
  Stream stream = co_await columns_.open(input, context_.for_input({}), work.stats);
  const KeptRows kept = co_await keep_rows(std::move(stream), work);
  reader_.reset();
  source_ = kept.open(first_positions(columns_.types().size()));
  reader_ = source_->open();
  co_return kept.rows;
}

Task<std::optional<Batch>> CandidateRows::next_batch() {
  while (true) {
    if (is_in_morsel_) {
      if (const std::optional<Batch> batch = reader_->next_batch()) {
        co_return first_rows_ ? without_repeats(*batch) : *batch;
      }
    }
    is_in_morsel_ = (co_await reader_->next_morsel()).has_value();
    if (is_in_morsel_) continue;
    if (!std::exchange(has_more_, false)) co_return std::nullopt;
    co_await read_from(node_.input());
  }
}

// Rows that tie may come in another order the second time, so the first ones are known by address.
Batch CandidateRows::without_repeats(const Batch& batch) {
  std::vector<uint32_t> rows;
  for (uint32_t row = 0; row < batch.size; ++row) {
    const auto address = batch.columns[0].at<int64_t>(row);
    if (!first_addresses_.contains(address)) rows.push_back(row);
    if (has_more_) first_addresses_.insert(address);
  }
  return rows.size() == batch.size ? batch : batch.take(rows);
}

Task<std::optional<Batch>> CandidateRows::next(uint32_t max_rows) {
  while (position_ == batch_.size) {
    std::optional<Batch> batch = co_await next_batch();
    if (!batch) co_return std::nullopt;
    batch_ = *std::move(batch);
    position_ = 0;
  }
  const uint32_t count = std::min(max_rows, batch_.size - position_);
  co_return batch_.slice(std::exchange(position_, position_ + count), count);
}

}  // namespace asofdb
