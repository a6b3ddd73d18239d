#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "common/vector/vector.h"
#include "storage/encoding/near_order.h"

namespace asofdb {

constexpr uint32_t max_block_rows = 65536;

// What is known of one column of a block without reading it. Deleted rows count too.
struct ColumnStats {
  // Bounds in the column's own type and in SQL order. Both are NULL if every row is, or if they are
  // not kept (types with no order, very long values). For integer and float layouts they are
  // values that occur.
  Value min;
  Value max;
  uint64_t null_count = 0;
  // No NULLs, and no value less than the one before it.
  bool is_sorted = false;
  // Where the values lie between the bounds. Empty unless they leave a wide gap.
  ValueSpans spans;
  // For one block's column that is nearly sorted, or that is sorted but has outliers at its ends.
  std::shared_ptr<const NearOrder> near_order;
};

// The spans of the rows of both, which have bounds and one type.
ValueSpans merged_spans(const ColumnStats& a, const ColumnStats& b);

// A test that storage can run on encoded values. The constants have the column's type and are not
// NULL, and the order is SQL's.
struct ColumnFilter {
  enum class Kind : uint8_t { Range, In, IsNull, IsNotNull };
  struct Bound {
    Value value;
    bool inclusive = true;
  };

  Kind kind = Kind::Range;
  std::optional<Bound> lower;
  std::optional<Bound> upper;
  std::vector<Value> values;  // for In: ascending, without duplicates
};

enum class FilterOutcome : uint8_t { NoRows, SomeRows, AllRows };
FilterOutcome test_stats(const ColumnFilter& filter, const ColumnStats& stats, uint64_t row_count);

// One column of one block, in memory and still encoded. Immutable and thread-safe. The vectors
// that it returns stay valid without it; those of a dictionary-encoded column all share one set of
// entries.
class ColumnData {
 public:
  virtual ~ColumnData() = default;

  virtual Vector read(uint32_t begin, uint32_t count) const = 0;
  // Saves the copy, if the values are 8 bytes wide, none is NULL, and they have to be decoded.
  // Otherwise it returns false.
  virtual bool try_read_into(uint32_t /*begin*/, uint32_t /*count*/, void* /*out*/) const {
    return false;
  }
  // The rows may come in any order, and more than once.
  virtual Vector gather(Rows rows) const = 0;
  // Clears bit i of `mask` where row `begin + i` fails the filter.
  virtual void filter(const ColumnFilter& filter, uint32_t begin, uint32_t count,
                      uint64_t* mask) const = 0;
  // False if it is cheap to tell that no row passes, as from a dictionary.
  virtual bool may_match(const ColumnFilter& filter) const = 0;
};

}  // namespace asofdb
