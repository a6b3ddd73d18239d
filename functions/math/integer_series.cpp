#include <algorithm>

#include "functions/math/math_groups.h"

namespace asofdb {
namespace {

Int128 series_length(Int128 start, Int128 stop, Int128 step) {
  return (step > 0 ? start > stop : start < stop) ? 0 : (stop - start) / step + 1;
}

template <typename T>
class IntegerSeries final : public SetCursor {
 public:
  IntegerSeries(T start, T stop, T step)
      : next_(start), step_(step), remaining_(series_length(start, stop, step)) {}

  Batch next(uint32_t max_rows) override {
    const auto count = static_cast<uint32_t>(std::min<Int128>(max_rows, remaining_));
    if (count == 0) return {};
    VectorBuilder out(RowType<T>::sql_type, count);
    Bits value = next_;
    const Bits step = step_;
    for (Bits& slot : std::span(out.values<Bits>(), count))
      slot = std::exchange(value, value + step);
    next_ = value;
    remaining_ -= count;
    return {{out.finish()}, count};
  }

 private:
  // The step after the last may wrap around.
  using Bits = std::make_unsigned_t<T>;

  Bits next_;
  Bits step_;
  Int128 remaining_;
};

template <typename T>
std::unique_ptr<SetCursor> open_integer_series(std::span<const Vector> args, uint32_t row,
                                               const FunctionContext&) {
  if (std::ranges::any_of(args, [row](const Vector& arg) { return arg.is_null(row); })) {
    return empty_cursor();
  }
  const T step = args[2].at<T>(row);
  if (step == 0) throw SqlError(SqlState::InvalidParameterValue, "step size cannot equal zero");
  return std::make_unique<IntegerSeries<T>>(args[0].at<T>(row), args[1].at<T>(row), step);
}

double estimate_integer_series(std::span<const Value* const> args) {
  constexpr double unknown_length = 1000;
  if (std::ranges::any_of(args, [](const Value* arg) { return arg && arg->is_null(); })) return 0;
  if (std::ranges::count(args, nullptr) > 0 || args[2]->as_integer() == 0) return unknown_length;
  return static_cast<double>(
      series_length(args[0]->as_integer(), args[1]->as_integer(), args[2]->as_integer()));
}

template <typename T>
void add_integer_series(FunctionRegistry& registry) {
  constexpr TypeId type = RowType<T>::sql_type;
  registry.add_set_function(
      "generate_series",
      {{.params = {type, type, type}, .result = type, .defaults = {Value::of_integer(type, 1)}},
       [](BoundCall&, SetFunction& function) {
         function.open = open_integer_series<T>;
         function.estimate_rows = estimate_integer_series;
       }});
}

}  // namespace

void register_integer_series(FunctionRegistry& registry) {
  add_integer_series<int32_t>(registry);
  add_integer_series<int64_t>(registry);
}

}  // namespace asofdb
