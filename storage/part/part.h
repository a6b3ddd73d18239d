#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "storage/part/id_columns.h"
#include "storage/part/stored_column.h"

// A table is made of *parts*, and a part of *blocks*. A stored part is a file that never changes.
// Rows that are only in memory and the log, the table's *tail*, lie in parts of one block called
// *chunks*, until a job *seals* them into a stored part.
//
// Parts form *runs*. Inserted rows go to the main run, whose ids ascend from part to part. An
// update marks a row as deleted, and puts its new version, with the same id, into the side run.
// Readers splice the two, and a *merge* folds the side run back into the main one.
//
// If the table has a time column, jobs move the rows of both into *partitions* of time.
namespace asofdb {

class Chunk;
class StoredPart;

// The numbers are stored.
enum class Run : uint8_t {
  Main = 0,
  Side = 1,  // each stored part is sorted by id, but parts may overlap
  // These two have only stored parts, each sorted by time and id. The parts may overlap.
  Partitioned = 2,  // each lies within one partition
  Spanning = 3,     // on their way there
};
constexpr size_t run_count = 4;
constexpr std::array runs_in_time_order = {Run::Partitioned, Run::Spanning};

constexpr bool is_in_time_order(Run run) {
  return run == Run::Partitioned || run == Run::Spanning;
}

// Both ends are included.
struct TimeBounds {
  int64_t first = 0;
  int64_t last = 0;
};

// Where a part lies in a run that is in time order.
struct PartPlace {
  Run run = Run::Partitioned;
  TimeBounds times;
  TimeBounds partition;  // the same as `times` in the spanning run
};

// Immutable and thread-safe. It keeps the columns that the table had when it was written.
class Part {
 public:
  struct Shape {
    PartId id = 0;
    Run run = Run::Main;
    StoredColumnsPtr columns;
    uint32_t block_count = 0;
    // Deleted rows count too.
    uint64_t row_count = 0;
    // What the values take before encoding, and where they are kept.
    uint64_t raw_bytes = 0;
    uint64_t stored_bytes = 0;
    RowId first_id = 0;
    RowId last_id = 0;
    // As in PartPlace.
    TimeBounds times;
    TimeBounds partition;
  };

  explicit Part(Shape shape) : shape_(std::move(shape)) {}
  Part(const Part&) = delete;
  Part& operator=(const Part&) = delete;
  virtual ~Part() = default;

  const Shape& shape() const { return shape_; }
  PartId id() const { return shape_.id; }
  Run run() const { return shape_.run; }
  const StoredColumnsPtr& columns() const { return shape_.columns; }
  uint64_t row_count() const { return shape_.row_count; }
  // The least and the greatest.
  RowId first_id() const { return shape_.first_id; }
  RowId last_id() const { return shape_.last_id; }

  // Exactly one of these is not null.
  virtual const Chunk* chunk() const { return nullptr; }
  virtual const StoredPart* stored() const { return nullptr; }

  // By position in `columns`.
  virtual const ColumnStats& stats_at(size_t position) const = 0;
  // For any column of the table.
  ColumnStats stats(const StoredColumn& column) const {
    const std::optional<size_t> position = find_column(*columns(), column.id);
    if (column.id_shift != 0) return shifted_stats(stats_at(*position), column.id_shift);
    return position ? stats_at(*position) : column.missing_stats(row_count());
  }

 private:
  Shape shape_;
};

using PartPtr = std::shared_ptr<const Part>;

}  // namespace asofdb
