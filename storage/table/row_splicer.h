#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "storage/table/span_cursor.h"

namespace asofdb {

// Puts the side rows of one IdSpan among its main rows, by id. Its batches have the ids as their
// last column. One that no side row falls into is passed on as it is.
class RowSplicer {
 public:
  // Yields the span's main rows in order, and then nothing.
  using NextMain = std::function<std::optional<Batch>()>;

  // `columns` are those of the batches. See StoredPart for the pool.
  static Task<RowSplicer> open(std::span<const SideRows> side, std::span<const uint32_t> columns,
                               MemoryPool* own_memory = nullptr);

  // Nothing at the end.
  std::optional<Batch> next(uint32_t max_rows, const NextMain& next_main);

 private:
  struct SideRow {
    RowId id;
    uint32_t source;
    uint32_t row;
  };
  // Which rows of an input go into a batch, and where.
  struct Picks {
    std::vector<uint32_t> rows;
    std::vector<uint32_t> targets;
  };

  Batch interleave(uint32_t max_rows);

  std::vector<std::vector<ColumnDataPtr>> sources_;
  std::vector<SideRow> side_;
  size_t next_side_ = 0;
  Batch main_;  // what is left of the last batch
  bool has_main_ended_ = false;
};

}  // namespace asofdb
