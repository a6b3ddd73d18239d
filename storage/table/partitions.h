#pragma once

#include <optional>
#include <span>
#include <vector>

#include "storage/table/table_version.h"

// A partition is a span of time. It exists while the partitioned run has a part in it, and each of
// those parts records it. So a new interval leaves the old partitions as they are.
namespace asofdb {

// The partitions that a table has, and those that its other rows will get.
class Partitions {
 public:
  // The table has a time column, and must outlive this object.
  explicit Partitions(const TableVersion& table);

  // The time column, numbered as for a Segment.
  uint32_t column() const { return column_; }
  // A new partition starts a whole number of intervals from the Unix epoch, and is cut short where
  // it would overlap an old one.
  TimeBounds at(int64_t time) const;
  // These count deleted rows too. The second gives nothing for an empty table.
  TimeBounds times_of(const Part& part) const;
  std::optional<TimeBounds> times() const;
  // Partitions before this time have expired at the timestamptz `now`. The table has a retention.
  int64_t retained_from(int64_t now) const;

 private:
  int64_t interval_by_density() const;

  const TableVersion& table_;
  uint32_t column_;
  const StoredColumn& time_;
  int64_t interval_;
};

// The time that a timestamp falls in. The type is no integer.
int64_t time_of_timestamp(int64_t micros, Type type);
// Of a time column that has a value.
TimeBounds time_bounds(const ColumnStats& stats);
std::vector<int64_t> times_in(const Vector& values);
// The rows are live ones. See StoredPart for the pool.
Task<std::vector<int64_t>> read_times(const Segment& segment, uint32_t column, Rows rows,
                                      MemoryPool* own_memory = nullptr);

// Whether a SpanCursor yields these versions' rows in order of id. It does unless partitioning has
// moved some row past another.
bool are_stored_as_written(std::span<const TableVersion> versions);

}  // namespace asofdb
