#include <algorithm>
#include <numeric>

#include "executor/operators/join/probes.h"
#include "executor/pipeline/transform.h"
#include "executor/rows/select_rows.h"

namespace asofdb {
namespace {

// Tries the join's matches in turn on the rows that have none yet. Where there are residual
// conjuncts it goes in rounds, a few candidates of each row at a time, to stop at the first match.
class ExistsProbeState final : public OperatorState {
 public:
  explicit ExistsProbeState(const std::shared_ptr<const JoinTable>& table)
      : layout_(*table->layout) {
    matchers_.reserve(table->indexes.size());
    for (size_t i = 0; i < table->indexes.size(); ++i) matchers_.emplace_back(*table, i);
  }

  void push(Batch batch) override {
    probe_ = std::move(batch);
    outcomes_.clear();
    outcomes_.resize(probe_.size, Outcome::False);
    candidates_.resize(probe_.size);
    start_match(0);
  }

  std::optional<Batch> next() override {
    if (probe_.size == 0) return std::nullopt;
    if (!undecided_.empty()) run_round();
    while (undecided_.empty() && match_ + 1 < matchers_.size()) start_match(match_ + 1);
    if (!undecided_.empty()) return Batch();
    Batch output = pick(std::exchange(probe_, {}), layout_.probe_output);
    return layout_.type == JoinType::Mark ? with_marks(std::move(output))
                                          : passing_rows(std::move(output));
  }

 private:
  enum class Outcome : uint8_t { False, True, Unknown };

  Outcome outcome_of_match() const { return match_ == 0 ? Outcome::True : Outcome::Unknown; }

  void start_match(size_t match) {
    match_ = match;
    Matcher& matcher = matchers_[match];
    matcher.find(probe_, candidates_.data());
    const uint32_t size = probe_.size;
    const uint32_t* __restrict candidates = candidates_.data();
    Outcome* __restrict outcomes = outcomes_.data();
    if (!matcher.has_residual()) {
      const Outcome outcome = outcome_of_match();
      for (size_t row = 0; row < size; ++row) {
        const bool is_settled = outcomes[row] != Outcome::False || candidates[row] == null_row;
        outcomes[row] = is_settled ? outcomes[row] : outcome;
      }
      return;
    }
    undecided_.resize(size);
    std::iota(undecided_.begin(), undecided_.end(), 0);
    drop_decided();
    candidates_per_row_ = 1;
  }

  void drop_decided() {
    uint32_t* kept = undecided_.data();
    for (const uint32_t row : undecided_) {
      *kept = row;
      kept += static_cast<int>(outcomes_[row] == Outcome::False) &
              static_cast<int>(candidates_[row] != null_row);
    }
    undecided_.resize(kept - undecided_.data());
  }

  void run_round() {
    Matcher& matcher = matchers_[match_];
    const uint32_t* next = matcher.index().is_unique() ? nullptr : matcher.index().next();
    const size_t share = std::max<size_t>(layout_.query.batch_rows() / undecided_.size(), 1);
    const size_t limit = std::min(share, candidates_per_row_);
    candidates_per_row_ = 2 * limit;
    probe_rows_.resize(undecided_.size() * limit);
    build_rows_.resize(probe_rows_.size());
    uint32_t count = 0;
    for (const uint32_t row : undecided_) {
      uint32_t candidate = candidates_[row];
      for (size_t taken = 0; taken < limit && candidate != null_row; ++taken, ++count) {
        probe_rows_[count] = row;
        build_rows_[count] = candidate;
        candidate = next != nullptr ? next[candidate] : null_row;
      }
      candidates_[row] = candidate;
    }
    count = matcher.filter(probe_, probe_rows_.data(), build_rows_.data(), count);
    for (uint32_t i = 0; i < count; ++i) outcomes_[probe_rows_[i]] = outcome_of_match();
    drop_decided();
  }

  Batch with_marks(Batch batch) const {
    VectorBuilder marks(TypeId::Bool, batch.size);
    for (uint32_t row = 0; row < batch.size; ++row) {
      marks.set<int8_t>(row, outcomes_[row] == Outcome::True ? 1 : 0);
      if (outcomes_[row] == Outcome::Unknown) marks.set_null(row);
    }
    batch.columns.push_back(marks.finish());
    return batch;
  }

  Batch passing_rows(Batch batch) {
    const Outcome wanted = layout_.type == JoinType::Semi ? Outcome::True : Outcome::False;
    probe_rows_.resize(batch.size);
    uint32_t* rows = probe_rows_.data();
    const Outcome* outcomes = outcomes_.data();
    const uint32_t size = batch.size;
    const uint32_t count =
        select_rows(size, rows, [=](size_t row) { return outcomes[row] == wanted; });
    return count == size ? std::move(batch) : batch.take({rows, count});
  }

  const JoinLayout& layout_;
  std::vector<Matcher> matchers_;
  Batch probe_;
  size_t match_ = 0;
  size_t candidates_per_row_ = 1;
  PodArray<Outcome> outcomes_;
  PodArray<uint32_t> candidates_;  // the next to try for each probe row
  PodArray<uint32_t> undecided_;
  PodArray<uint32_t> probe_rows_;
  PodArray<uint32_t> build_rows_;
};

}  // namespace

std::shared_ptr<Operator> make_exists_probe(std::shared_ptr<const JoinTable> table) {
  const SideEffects effects(table->layout->matches[0].residual);
  return make_operator<ExistsProbeState>(std::move(table), effects);
}

}  // namespace asofdb
