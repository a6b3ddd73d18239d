#include "functions/datetime/filled_buckets.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <type_traits>
#include <vector>

#include "common/vector/vector_builder.h"
#include "functions/datetime/bucket_grid.h"
#include "functions/multi_row_cursor.h"

namespace asofdb {
namespace {

constexpr std::string_view filled_buckets_name = "filled_buckets";

// T is the integer that holds a time.
template <typename T>
class FilledBucketCursor final : public MultiRowCursor {
 public:
  FilledBucketCursor(std::span<const Vector> args, uint32_t row)
      : grid_arguments_(args.begin(), args.begin() + FilledGroup::Bucket),
        is_grid_constant_(std::ranges::all_of(grid_arguments_, &Vector::is_constant)),
        buckets_(args[FilledGroup::Bucket].flattened()),
        next_buckets_(args[FilledGroup::NextBucket].flattened()),
        numbers_(args[FilledGroup::Number].flattened()),
        presence_(args[FilledGroup::IsPresent]),
        first_row_(row),
        next_row_(row) {}

  Batch next(uint32_t max_rows) override {
    std::vector<uint32_t> sources(max_rows);
    return read(sources, first_row_ + 1);
  }
  Batch next_of_all(std::span<uint32_t> sources) override { return read(sources, buckets_.size()); }

 private:
  Batch read(std::span<uint32_t> sources, uint32_t end_row) {
    const auto room = static_cast<uint32_t>(sources.size());
    VectorBuilder out(buckets_.type(), room);
    T* times = out.values<T>();
    uint32_t count = 0;
    while (count < room) {
      if (gap_ < gap_end_) {
        times[count] = static_cast<T>(gap_);
        gap_ = grid_->after(gap_);
      } else if (is_group_due_) {
        times[count] = pass_group(next_row_ - 1);
      } else if (next_row_ < end_row) {
        begin_group(next_row_++);
        continue;
      } else {
        break;
      }
      sources[count++] = next_row_ - 1;
    }
    return {{out.finish(count)}, count};
  }

  void begin_group(uint32_t row) {
    const bool is_first = numbers_.values<int64_t>()[row] == 1;
    if (!grid_ || (is_first && !is_grid_constant_)) use_grid_of(row);
    is_group_due_ = !buckets_.is_null(row);
    if (!is_group_due_ && !presence_.is_null(row)) {
      throw SqlError(SqlState::InvalidParameterValue,
                     "the time of time_bucket_gapfill cannot be NULL")
          .with_hint("Leave such rows out in WHERE.");
    }
    if (is_first) begin_gap(grid_->first(), buckets_, row);
  }

  T pass_group(uint32_t row) {
    const T bucket = buckets_.values<T>()[row];
    is_group_due_ = false;
    begin_gap(grid_->after(bucket), next_buckets_, row);
    return bucket;
  }

  // It ends with the grid, or before that row of `limits`.
  void begin_gap(int64_t first, const Vector& limits, uint32_t row) {
    gap_ = first;
    gap_end_ = grid_->finish();
    if (!limits.is_null(row)) gap_end_ = std::min<int64_t>(gap_end_, limits.values<T>()[row]);
  }

  void use_grid_of(uint32_t row) {
    const auto argument = [&](size_t index) { return grid_arguments_[index].value_at(row); };
    grid_.emplace(
        buckets_.type(),
        BucketGrid::Arguments{argument(FilledGroup::Width), argument(FilledGroup::Zone),
                              argument(FilledGroup::Start), argument(FilledGroup::Finish)});
  }

  const std::vector<Vector> grid_arguments_;
  const bool is_grid_constant_;
  const Vector buckets_;
  const Vector next_buckets_;
  const Vector numbers_;
  const Vector presence_;
  const uint32_t first_row_;

  std::optional<BucketGrid> grid_;
  uint32_t next_row_;
  // Whether the row before `next_row_` has yet to yield its own bucket, after the current gap.
  bool is_group_due_ = false;
  int64_t gap_ = 0;
  int64_t gap_end_ = 0;
};

std::unique_ptr<SetCursor> open_filled_buckets(std::span<const Vector> args, uint32_t row,
                                               const FunctionContext&) {
  switch (args[FilledGroup::Bucket].type().width()) {
    case 2: return std::make_unique<FilledBucketCursor<int16_t>>(args, row);
    case 4: return std::make_unique<FilledBucketCursor<int32_t>>(args, row);
    default: return std::make_unique<FilledBucketCursor<int64_t>>(args, row);
  }
}

template <typename T>
struct SeriesPoint {
  int64_t time;
  T value;
};

// Each end is weighted by the distance to the other, in a type wide enough that nothing overflows
// and a level line stays level.
template <typename T>
T value_on_line(SeriesPoint<T> from, SeriesPoint<T> to, int64_t time) {
  if (time == from.time) return from.value;
  if (time == to.time) return to.value;
  using Wide = std::conditional_t<std::is_integral_v<T>, Int128, long double>;
  const Wide elapsed = static_cast<uint64_t>(time) - static_cast<uint64_t>(from.time);
  const Wide remaining = static_cast<uint64_t>(to.time) - static_cast<uint64_t>(time);
  const Wide weighted = from.value * remaining + to.value * elapsed;
  const Wide length = elapsed + remaining;
  if constexpr (std::is_integral_v<T>) {
    const Wide rest = weighted % length;
    return static_cast<T>(weighted / length + (2 * rest >= length) - (-2 * rest >= length));
  } else {
    return static_cast<T>(weighted / length);
  }
}

template <typename Time, typename T>
Vector values_on_lines(const ScalarCall& call) {
  const std::span<const Vector> args = call.args;
  const Type time_type = args[0].type();
  VectorBuilder out(call.result, call.size);
  for (uint32_t row = 0; row < call.size; ++row) {
    const int64_t time = args[0].at<Time>(row);
    const SeriesPoint<T> from{args[1].at<Time>(row), args[2].at<T>(row)};
    const SeriesPoint<T> to{args[3].at<Time>(row), args[4].at<T>(row)};
    const bool has_value =
        std::ranges::none_of(args, [row](const Vector& arg) { return arg.is_null(row); }) &&
        from.time <= time && time <= to.time && is_finite_time(time_type, from.time) &&
        is_finite_time(time_type, to.time);
    out.set(row, has_value ? value_on_line(from, to, time) : T{});
    if (!has_value) out.set_null(row);
  }
  return out.finish();
}

template <typename T>
Vector values_between(const ScalarCall& call) {
  return call.args[0].type().is(TypeId::Date) ? values_on_lines<int32_t, T>(call)
                                              : values_on_lines<int64_t, T>(call);
}

ScalarKernel kernel_between(Type value) {
  switch (value.id) {
    case TypeId::Int2: return values_between<int16_t>;
    case TypeId::Int4: return values_between<int32_t>;
    case TypeId::Int8: return values_between<int64_t>;
    case TypeId::Float4: return values_between<float>;
    case TypeId::Float8: return values_between<double>;
    default: ASOFDB_UNREACHABLE();
  }
}

}  // namespace

SetFunctionPtr filled_buckets(Type time) {
  // About as many gaps as groups are assumed.
  return std::make_shared<SetFunction>(
      SetFunction{.name = std::string(filled_buckets_name),
                  .columns = {{"bucket", time}},
                  .open = open_filled_buckets,
                  .estimate_rows = [](std::span<const Value* const>) { return 2.0; }});
}

bool is_filled_buckets(const SetFunction& function) {
  return function.name == filled_buckets_name;
}

ScalarFunctionPtr value_between(Type value) {
  return std::make_shared<ScalarFunction>(
      ScalarFunction{.name = "value_between", .can_fail = false, .kernel = kernel_between(value)});
}

}  // namespace asofdb
