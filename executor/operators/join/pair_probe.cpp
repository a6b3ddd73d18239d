#include <algorithm>
#include <atomic>

#include "executor/operators/join/probes.h"
#include "executor/pipeline/range_source.h"
#include "executor/pipeline/transform.h"
#include "executor/rows/select_rows.h"

namespace asofdb {
namespace {

// Probe rows beside the build rows that they are paired with.
struct RowPairs {
  void reserve(size_t capacity) {
    probe.resize(capacity);
    build.resize(capacity);
  }
  Rows probe_rows() const { return {probe.data(), count}; }
  Rows build_rows() const { return {build.data(), count}; }

  PodArray<uint32_t> probe;
  PodArray<uint32_t> build;
  uint32_t count = 0;
};

class PairProbeState final : public OperatorState {
 public:
  explicit PairProbeState(const std::shared_ptr<const JoinTable>& table)
      : table_(*table), layout_(*table->layout), matcher_(*table, 0) {}

  void push(Batch batch) override {
    probe_ = std::move(batch);
    row_ = 0;
    candidates_.resize(probe_.size);
    matcher_.find(probe_, candidates_.data());
    last_matched_row_ = null_row;
  }

  std::optional<Batch> next() override {
    if (row_ == probe_.size) return std::nullopt;
    const uint32_t first_row = row_;
    const bool is_unique = matcher_.index().is_unique();
    is_unique ? pair_each_once() : walk_chains();
    pairs_.count = matcher_.filter(probe_, pairs_.probe.data(), pairs_.build.data(), pairs_.count);
    if (layout_.tracks_build_rows()) mark_build_rows();
    if (layout_.yields_only_build_rows()) return Batch();
    const bool has_unmatched = layout_.keeps_unmatched_probe_rows() &&
                               !(is_unique && pairs_.count == probe_.size) &&
                               add_unmatched(first_row);
    if (pairs_.count == 0) return Batch();
    Batch output = pick(probe_, layout_.probe_output);
    if (!is_unique || pairs_.count < probe_.size) output = output.take(pairs_.probe_rows());
    for (const uint32_t position : layout_.build_output) {
      output.columns.push_back(table_.gather(position, pairs_.build_rows(), has_unmatched));
    }
    return output;
  }

 private:
  void pair_each_once() {
    const uint32_t size = probe_.size;
    pairs_.reserve(size);
    const uint32_t* candidates = candidates_.data();
    uint32_t* probe = pairs_.probe.data();
    uint32_t* build = pairs_.build.data();
    const uint32_t count =
        select_rows(size, probe, [=](size_t row) { return candidates[row] != null_row; });
    for (uint32_t i = 0; i < count; ++i) build[i] = candidates[probe[i]];
    pairs_.count = count;
    row_ = size;
  }

  // Pairs rows until the batch is full. A row with no candidate takes room too, if it is kept.
  void walk_chains() {
    uint32_t room = layout_.query.batch_rows();
    pairs_.reserve(room);
    const uint32_t room_for_unmatched = layout_.keeps_unmatched_probe_rows() ? 1 : 0;
    // Every row of a chain is marked at once, so one that is marked need not be walked again.
    const bool skips_marked = layout_.yields_only_build_rows() && !matcher_.has_residual();
    const uint32_t* next = matcher_.index().next();
    uint32_t* candidates = candidates_.data();
    uint32_t* probe = pairs_.probe.data();
    uint32_t* build = pairs_.build.data();
    const uint32_t size = probe_.size;
    uint32_t count = 0;
    uint32_t row = row_;
    for (; row < size && room > 0; ++row) {
      uint32_t candidate = candidates[row];
      if (candidate == null_row) {
        room -= room_for_unmatched;
        continue;
      }
      if (skips_marked && mark(candidate)) continue;
      do {
        probe[count] = row;
        build[count++] = candidate;
        candidate = next[candidate];
      } while (--room > 0 && candidate != null_row);
      if (candidate != null_row) {
        candidates[row] = candidate;
        break;
      }
    }
    pairs_.count = count;
    row_ = row;
  }

  // Returns whether the row was marked already.
  bool mark(uint32_t build_row) const {
    const std::atomic_ref flag(table_.matched[build_row]);
    if (flag.load(std::memory_order_relaxed) != 0) return true;
    flag.store(1, std::memory_order_relaxed);
    return false;
  }

  void mark_build_rows() const {
    for (const uint32_t row : pairs_.build_rows()) mark(row);
  }

  // Puts the rows that were finished without a match among the pairs, in order, if there are any.
  bool add_unmatched(uint32_t first_row) {
    merged_.reserve(pairs_.count + row_ - first_row);
    const bool is_single = layout_.type == JoinType::Single;
    uint32_t count = 0;
    const auto add = [&](uint32_t probe_row, uint32_t build_row) {
      merged_.probe[count] = probe_row;
      merged_.build[count++] = build_row;
    };
    uint32_t next_row = first_row + (last_matched_row_ == first_row ? 1 : 0);
    for (uint32_t i = 0; i < pairs_.count; ++i) {
      const uint32_t row = pairs_.probe[i];
      if (is_single && row < next_row) throw second_match_error();
      for (; next_row < row; ++next_row) add(next_row, null_row);
      add(row, pairs_.build[i]);
      next_row = row + 1;
    }
    for (; next_row < row_; ++next_row) add(next_row, null_row);
    if (pairs_.count > 0) last_matched_row_ = pairs_.probe[pairs_.count - 1];
    merged_.count = count;
    std::swap(pairs_, merged_);
    return pairs_.count > merged_.count;
  }

  const JoinTable& table_;
  const JoinLayout& layout_;
  Matcher matcher_;
  Batch probe_;
  PodArray<uint32_t> candidates_;  // the next to pair with each probe row
  uint32_t row_ = 0;               // the first that is not finished
  uint32_t last_matched_row_ = null_row;
  RowPairs pairs_;
  RowPairs merged_;
};

class BuildRowsSource final : public RangeSource {
 public:
  explicit BuildRowsSource(std::shared_ptr<const JoinTable> table)
      : RangeSource(table->context.query), table_(std::move(table)) {}

 private:
  size_t size() const override { return table_->rows.batch.size; }

  Batch read(size_t begin, uint32_t count) const override {
    const JoinLayout& layout = *table_->layout;
    const uint8_t wanted = layout.type == JoinType::RightSemi ? 1 : 0;
    const PodArray<uint32_t> rows(nullptr, count);
    const uint8_t* matched = &table_->matched[begin];
    Batch batch{{},
                select_rows(count, rows.data(), [=](size_t i) { return matched[i] == wanted; })};
    if (batch.size == 0) return batch;
    for (uint32_t& row : std::span(rows.data(), batch.size)) row += begin;
    for (const uint32_t position : layout.probe_output) {
      batch.columns.push_back(
          Vector::constant(Value::null(layout.probe.types()[position]), batch.size));
    }
    for (const uint32_t position : layout.build_output) {
      batch.columns.push_back(table_->gather(position, {rows.data(), batch.size}));
    }
    return batch;
  }

  std::shared_ptr<const JoinTable> table_;
};

}  // namespace

std::shared_ptr<Operator> make_pair_probe(std::shared_ptr<const JoinTable> table) {
  const SideEffects effects(table->layout->matches[0].residual);
  return make_operator<PairProbeState>(std::move(table), effects);
}

std::shared_ptr<Source> make_build_rows_source(std::shared_ptr<const JoinTable> table) {
  return std::make_shared<BuildRowsSource>(std::move(table));
}

}  // namespace asofdb
