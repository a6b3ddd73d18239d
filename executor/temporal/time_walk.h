#pragma once

#include <optional>
#include <vector>

#include "executor/temporal/table_reader.h"
#include "storage/table/time_cursor.h"

namespace asofdb {

// Reads a table in steps of time, forwards or backwards, and can jump ahead. It costs what it
// reads, whatever the table's size. A step is read in one part, unless it is a single time with
// many rows: then the parts go from the last written to the first, and the reader may stop at any.
class TimeWalk {
 public:
  TimeWalk(TableSide& table, bool is_forward, const JoinContext& join);

  // Passes over all that lies before `time`, in the walk's direction.
  void jump_to(Int128 time);
  // Starts on the next step, and returns its times. Nothing at the table's end.
  Task<std::optional<OrdinalRange>> next_step();
  // Replaces `rows` by those of the step's next part that pass `tests`, in order of time and id.
  Task<void> read_part(std::vector<ColumnTest> tests, SliceRows& rows);
  bool has_unread_part() const { return unread_ids_end_ > 0; }
  // For at most a batch of those rows.
  Batch payload(Rows rows) {
    return reader_.payload_at({0, static_cast<uint32_t>(rows.size()), rows.data()});
  }

  // Whether so many segments overlap that reading the whole table would cost less. Unless
  // `insist` has been called, the walk then ends.
  bool is_futile() const { return is_futile_; }
  void insist() { may_give_up_ = false; }

 private:
  struct Reading {
    TimedSegment timed;
    TimedSegment::Stride stride;
  };

  // The next part of a long tie has the ids from `first_id` on. The leader has just these rows in
  // it.
  struct TiePart {
    int64_t first_id = 0;
    Reading* leader = nullptr;
    RowSpan leader_rows;
  };

  Ordinal far_end() const { return is_forward_ ? times_.last : times_.first; }
  void narrow_to(OrdinalRange times);
  Task<uint64_t> collect_readings();
  Task<void> trim_readings();
  void judge_overlap(uint64_t rows);
  Task<TiePart> next_tie_part();

  TableSide& table_;
  bool is_forward_;
  JoinContext join_;
  TimeCursor cursor_;
  TableReader reader_;

  Int128 from_;  // the next step's first time
  uint32_t stride_rows_;
  OrdinalRange times_;
  std::vector<Reading> readings_;
  bool is_long_tie_ = false;
  // The step's rows with ids below this are still to be read.
  int64_t unread_ids_end_ = 0;

  uint64_t overlap_cost_ = 0;
  bool may_give_up_ = true;
  bool is_futile_ = false;
};

}  // namespace asofdb
