#include "storage/part/id_columns.h"

#include <algorithm>
#include <numeric>

#include "common/vector/vector_builder.h"
#include "storage/encoding/vector_column.h"

namespace asofdb {
namespace {

Value id_value(RowId id) {
  return Value::int8(static_cast<int64_t>(id));
}

// Computes its values, and so tests them only once they are read.
class ComputedColumn : public ColumnData {
 public:
  void filter(const ColumnFilter& filter, uint32_t begin, uint32_t count,
              uint64_t* mask) const final {
    wrap_vector(read(begin, count))->filter(filter, 0, count, mask);
  }
  bool may_match(const ColumnFilter&) const final { return true; }
};

class ConsecutiveColumn final : public ComputedColumn {
 public:
  explicit ConsecutiveColumn(RowId first) : first_(first) {}

  Vector read(uint32_t begin, uint32_t count) const override {
    return consecutive_ids(first_ + begin, count);
  }
  Vector gather(Rows rows) const override {
    VectorBuilder builder(TypeId::Int8, rows.size());
    std::ranges::transform(rows, builder.values<RowId>(),
                           [first = first_](uint32_t row) { return first + row; });
    return builder.finish();
  }

 private:
  RowId first_;
};

class CommittedColumn final : public ComputedColumn {
 public:
  CommittedColumn(ColumnDataPtr ids, uint64_t shift) : ids_(std::move(ids)), shift_(shift) {}

  Vector read(uint32_t begin, uint32_t count) const override {
    return committed_ids(ids_->read(begin, count), shift_);
  }
  Vector gather(Rows rows) const override { return committed_ids(ids_->gather(rows), shift_); }

 private:
  ColumnDataPtr ids_;
  uint64_t shift_;
};

class ShiftedColumn final : public ComputedColumn {
 public:
  ShiftedColumn(ColumnDataPtr ids, RowId shift) : ids_(std::move(ids)), shift_(shift) {}

  Vector read(uint32_t begin, uint32_t count) const override {
    return shifted(ids_->read(begin, count));
  }
  Vector gather(Rows rows) const override { return shifted(ids_->gather(rows)); }

 private:
  Vector shifted(const Vector& ids) const {
    const Vector flat = ids.flattened();
    VectorBuilder builder(TypeId::Int8, flat.size());
    std::ranges::transform(std::span(flat.values<RowId>(), flat.size()), builder.values<RowId>(),
                           [shift = shift_](RowId id) { return id + shift; });
    return builder.finish();
  }

  ColumnDataPtr ids_;
  RowId shift_;
};

}  // namespace

Vector consecutive_ids(RowId first, uint32_t count) {
  VectorBuilder builder(TypeId::Int8, count);
  std::iota(builder.values<RowId>(), builder.values<RowId>() + count, first);
  return builder.finish();
}

ColumnDataPtr consecutive_column(RowId first) {
  return std::make_shared<ConsecutiveColumn>(first);
}

ColumnStats consecutive_stats(RowId first, uint32_t count) {
  return {.min = id_value(first), .max = id_value(first + count - 1), .is_sorted = true};
}

bool are_consecutive(const Vector& ids, RowId first) {
  const Vector flat = ids.flattened();
  const auto* values = flat.values<RowId>();
  RowId differences = 0;
  for (uint32_t row = 0; row < flat.size(); ++row) differences |= values[row] ^ (first + row);
  return differences == 0;
}

Vector committed_ids(const Vector& ids, uint64_t shift) {
  VectorBuilder builder(TypeId::Int8, ids.size());
  for (uint32_t row = 0; row < ids.size(); ++row) {
    builder.set(row, committed_id(ids.at<RowId>(row), shift));
  }
  return builder.finish();
}

ColumnDataPtr committed_column(ColumnDataPtr ids, uint64_t shift) {
  return std::make_shared<CommittedColumn>(std::move(ids), shift);
}

ColumnStats committed_stats(const ColumnStats& ids, uint64_t shift) {
  return {.min = id_value(committed_id(ids.min.as<RowId>(), shift)),
          .max = id_value(committed_id(ids.max.as<RowId>(), shift)),
          .is_sorted = ids.is_sorted};
}

ColumnDataPtr shifted_column(ColumnDataPtr ids, RowId shift) {
  return std::make_shared<ShiftedColumn>(std::move(ids), shift);
}

ColumnStats shifted_stats(const ColumnStats& ids, RowId shift) {
  return {.min = id_value(ids.min.as<RowId>() + shift),
          .max = id_value(ids.max.as<RowId>() + shift),
          .is_sorted = ids.is_sorted};
}

ColumnFilter filter_for_ids(std::span<const RowId> ids) {
  ColumnFilter filter{ColumnFilter::Kind::In};
  filter.values.reserve(ids.size());
  for (const RowId id : ids) filter.values.push_back(id_value(id));
  return filter;
}

ColumnFilter filter_for_id_range(RowId first, RowId end) {
  return {.lower = ColumnFilter::Bound{id_value(first)},
          .upper = ColumnFilter::Bound{id_value(end), false}};
}

uint32_t count_ids_below(const ColumnData& ids, uint32_t row_count, RowId id) {
  uint32_t low = 0;
  for (uint32_t high = row_count; low < high;) {
    const uint32_t middle = low + (high - low) / 2;
    if (ids.gather({&middle, 1}).at<RowId>(0) < id) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace asofdb
