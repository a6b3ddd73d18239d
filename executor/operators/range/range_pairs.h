#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "executor/temporal/pair_filter.h"
#include "executor/temporal/range_runs.h"
#include "executor/temporal/span_finder.h"

namespace asofdb {

// What the workers of one range join share.
struct RangePairing {
  RangePairing(const RangeJoin& join, const ColumnSet& needed, const OperatorContext& work);

  bool yields_pairs() const {
    return node.type != JoinType::Semi && node.type != JoinType::Anti &&
           node.type != JoinType::Mark;
  }
  // Thread-safe. The row is numbered within the whole StoredHistory.
  void set_matched(uint64_t right_row) const;

  const RangeJoin& node;
  OperatorContext context;
  // Each side's payload: first the columns that the join yields, then those that it only tests.
  ColumnList left_columns;
  ColumnList right_columns;
  size_t left_output_count = 0;
  size_t right_output_count = 0;
  ColumnList output;
  // A bit for each right row, in a Right or Full join.
  PodArray<uint64_t> matched_right;
};

// Makes a run's pairs, a batch at a time, and then yields the left rows that the join's type wants.
class PairJoiner final : public RunJoiner {
 public:
  explicit PairJoiner(std::shared_ptr<const RangePairing> pairing);

  void start(const LeftRun& run) override;
  void meet(const std::shared_ptr<const KeyHistory>& history, bool is_last) override;
  std::optional<Batch> next() override;

 private:
  PairFilter* filter();
  uint32_t collect_points();
  uint32_t collect_candidates();
  void start_round();
  uint32_t keep_passing(uint32_t count);
  void note_matches(uint32_t count);
  Batch next_pairs();
  Batch next_left_rows();
  Batch left_output(Rows rows) const;

  std::shared_ptr<const RangePairing> pairing_;
  JoinType type_;
  uint32_t batch_rows_;
  SpanFinder spans_;
  std::optional<PairFilter> filter_;
  std::optional<PairFilter> filter_after_failure_;

  const LeftRun* run_ = nullptr;
  const KeyHistory* history_ = nullptr;
  PodArray<uint8_t> is_matched_;  // for each row of the run
  // The rows whose spans are not used up. Where one match is enough, each has `quota_` candidates
  // tested in a round, and that grows from round to round.
  PodArray<uint32_t> open_rows_;
  size_t next_open_ = 0;
  uint32_t quota_ = 0;
  // The left rows from here on are still to be yielded by themselves.
  uint32_t next_left_row_ = 0;
  std::vector<uint32_t> left_rows_;
  std::vector<uint32_t> right_rows_;
};

}  // namespace asofdb
