#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "common/types/datetime/arithmetic.h"
#include "common/types/numeric/inline_numeric.h"
#include "common/types/numeric/numeric_total.h"
#include "functions/aggregates/aggregate_groups.h"
#include "functions/aggregates/strict_aggregate.h"
#include "functions/check_cancellation.h"
#include "functions/math/math_errors.h"

// sum and avg.
namespace asofdb {
namespace {

void set_total(VectorBuilder& out, uint32_t row, const Numeric& sum, int64_t count, bool averages) {
  if (count == 0) return out.set_null(row);
  set_numeric(out, row, averages ? sum / Numeric::of(count) : sum);
}

// Integers, and 64-bit fixed numerics, whose greatest value is NaN. No number of rows takes their
// sum past 38 digits.
template <typename T, bool IsNumeric>
struct IntegerSum {
  using Input = T;
  struct State {
    Unaligned<Int128> sum;
    uint64_t count;  // with nan_flag
  };
  static constexpr uint64_t nan_flag = uint64_t{1} << 63;

  bool averages;
  int scale = 0;

  static void increase(State& state, Int128 amount) { state.sum.set(state.sum.get() + amount); }

  void add(State& state, T value, Arena&) const {
    if (IsNumeric && value == fixed_nan<T>) [[unlikely]] {
      state.count |= nan_flag;
    } else {
      increase(state, value);
      ++state.count;
    }
  }

  void add_all(State& state, std::span<const T> values) const {
    // Halves of 32 bits cannot overflow 64, so the loop needs no carries and vectorizes.
    int64_t high = 0;
    uint64_t low = 0;
    uint64_t nans = 0;
    for (const T value : values) {
      if constexpr (sizeof(T) == sizeof(int64_t)) {
        high += value >> 32;
        low += static_cast<uint32_t>(value);
      } else {
        high += value;
      }
      if constexpr (IsNumeric) nans += value == fixed_nan<T>;
    }
    increase(state, sizeof(T) == sizeof(int64_t) ? (Int128{high} << 32) + low : high);
    state.count = (state.count + values.size()) | (nans > 0 ? nan_flag : 0);
  }

  void merge(State& state, const State& other, Arena&) const {
    increase(state, other.sum.get());
    state.count = (state.count + (other.count & ~nan_flag)) | (other.count & nan_flag);
  }

  void finish(const State& state, VectorBuilder& out, uint32_t row) const {
    if (state.count == 0) return out.set_null(row);
    if ((state.count & nan_flag) != 0) return set_numeric(out, row, Numeric::nan());
    const Int128 sum = state.sum.get();
    if (averages) return set_total(out, row, Numeric::of(sum, scale), state.count, true);
    if constexpr (sizeof(T) < sizeof(int64_t)) {
      if (sum != static_cast<int64_t>(sum)) throw_integer_overflow(sizeof(int64_t));
      out.set(row, static_cast<int64_t>(sum));
    } else {
      out.set(row, sum);
    }
  }
};

// The sum of a batch, in registers. Empty if there is a NaN or an overflow.
std::optional<Int128> sum_of_fixed(std::span<const Int128> values) {
  Int128 sum = 0;
  for (const Int128 value : values) {
    if (value == fixed_nan<Int128> || __builtin_add_overflow(sum, value, &sum)) return std::nullopt;
  }
  return sum;
}

// Empty unless all the values are inline and have this scale.
std::optional<Int128> sum_of_inline(std::span<const StringRef> values, int scale) {
  Int128 sum = 0;
  for (const StringRef& value : values) {
    if (!is_inline_numeric(value, scale)) return std::nullopt;
    sum += inline_coefficient(value);
  }
  return sum;
}

// Plain numerics, and 128-bit fixed ones, whose sum may have any length.
class NumericSum final : public StrictAggregate {
 public:
  NumericSum(std::string name, Type result, bool averages)
      : StrictAggregate(std::move(name), result), averages_(averages) {}

  size_t state_size() const override { return sizeof(State); }

  void combine(AggregateStates targets, Rows target_groups, AggregateStates sources,
               Rows source_groups, AggregateContext& context) const override {
    for (size_t i = 0; i < target_groups.size(); ++i) {
      State& state = targets.at<State>(target_groups[i]);
      const State& other = sources.at<State>(source_groups[i]);
      if (other.total.is_wide()) check_cancellation(context.function);
      state.total.merge(other.total, context.arena);
      state.count += other.count;
    }
  }

 private:
  struct State {
    NumericTotal total;
    int64_t count;
  };

  // For any value, where the loops below take only the usual ones.
  [[gnu::noinline]] static void add_row(State& state, const Vector& values, uint32_t row,
                                        AggregateContext& context) {
    check_cancellation(context.function);
    state.total.add(numeric_at(values, row), context.arena);
  }

  void add_rows(AggregateStates states, Rows groups, std::span<const Vector> args,
                AggregateContext& context) const override {
    const auto add_each = [&](auto is_usual, auto add_usual) {
      for (uint32_t row = 0; row < groups.size(); ++row) {
        State& state = states.at<State>(groups[row]);
        if (is_usual(row)) [[likely]] {
          add_usual(state.total, row);
        } else {
          add_row(state, args[0], row, context);
        }
        ++state.count;
      }
    };
    Arena& arena = context.arena;
    if (args[0].layout() == Layout::I128) {
      const auto* values = args[0].values<Int128>();
      const int scale = args[0].type().scale;
      add_each([=](uint32_t row) { return values[row] != fixed_nan<Int128>; },
               [&](NumericTotal& total, uint32_t row) { total.add(values[row], scale, arena); });
    } else {
      const auto* values = args[0].values<StringRef>();
      add_each([=](uint32_t row) { return is_inline_numeric(values[row]); },
               [&](NumericTotal& total, uint32_t row) {
                 total.add(inline_coefficient(values[row]), inline_scale(values[row]), arena);
               });
    }
  }

  void add_rows_to_one(std::byte* bytes, std::span<const Vector> args,
                       AggregateContext& context) const override {
    const Vector& values = args[0];
    const bool is_fixed = values.layout() == Layout::I128;
    const int scale = is_fixed ? values.type().scale : inline_scale(values.at<StringRef>(0));
    const std::optional<Int128> sum =
        is_fixed ? sum_of_fixed({values.values<Int128>(), values.size()})
                 : sum_of_inline({values.values<StringRef>(), values.size()}, scale);
    if (!sum) return StrictAggregate::add_rows_to_one(bytes, args, context);
    auto& state = *reinterpret_cast<State*>(bytes);
    state.total.add(*sum, scale, context.arena);
    state.count += values.size();
  }

  void set_result(const std::byte* bytes, VectorBuilder& out, uint32_t row,
                  AggregateContext& context) const override {
    const auto& state = *reinterpret_cast<const State*>(bytes);
    if (state.total.is_wide()) check_cancellation(context.function);
    set_total(out, row, state.total.sum(), state.count, averages_);
  }

  bool averages_;
};

template <typename T, typename Sum>
struct FloatSum {
  using Input = T;
  struct State {
    Sum sum;
    uint64_t count;  // with overflow_flag
  };
  // An overflow is an error only at the end, since an infinity or NaN among the rows that another
  // state has summed would settle the result.
  static constexpr uint64_t overflow_flag = uint64_t{1} << 63;
  // Small inputs are added in order, so that they round exactly as PostgreSQL's do.
  static constexpr uint64_t rows_added_in_order = 65'536;

  bool averages;

  static void increase(State& state, Sum amount, uint64_t count) {
    const Sum sum = state.sum + amount;
    if (std::isinf(sum) && !std::isinf(state.sum) && !std::isinf(amount)) [[unlikely]] {
      state.count |= overflow_flag;
    } else {
      state.sum = sum;
    }
    state.count += count;
  }
  void add(State& state, T value, Arena&) const { increase(state, value, 1); }

  void add_all(State& state, std::span<const T> values) const {
    if (state.count >= rows_added_in_order) {
      Sum sum = 0;
      for (const T value : values) {
#pragma clang fp reassociate(on)
        sum += value;
      }
      if (std::isfinite(sum)) return increase(state, sum, values.size());
    }
    State local{state.sum, state.count + values.size()};
    for (const T value : values) local.sum += value;
    if (!std::isfinite(local.sum)) {
      local = state;
      for (const T value : values) increase(local, value, 1);
    }
    state = local;
  }

  void merge(State& state, const State& other, Arena&) const {
    increase(state, other.sum, other.count & ~overflow_flag);
    state.count |= other.count & overflow_flag;
  }
  void finish(const State& state, VectorBuilder& out, uint32_t row) const {
    if (state.count == 0) return out.set_null(row);
    if ((state.count & overflow_flag) != 0 && std::isfinite(state.sum)) throw_float_overflow();
    out.set<Sum>(row, averages ? state.sum / static_cast<Sum>(state.count) : state.sum);
  }
};

template <typename P>
struct IntervalSum {
  using Input = Interval;
  struct State {
    Unaligned<Int128> ticks;
    int64_t days;
    int64_t months;
    int64_t count;
  };

  bool averages;

  static void increase(State& state, Int128 ticks, int64_t days, int64_t months, int64_t count) {
    state.ticks.set(state.ticks.get() + ticks);
    state.days += days;
    state.months += months;
    state.count += count;
  }
  void add(State& state, Interval value, Arena&) const {
    increase(state, value.ticks, value.days, value.months, 1);
  }
  void merge(State& state, const State& other, Arena&) const {
    increase(state, other.ticks.get(), other.days, other.months, other.count);
  }
  void finish(const State& state, VectorBuilder& out, uint32_t row) const {
    if (state.count == 0) return out.set_null(row);
    const Int128 ticks = state.ticks.get();
    // Nanoseconds fill 64 bits in 292 years, which a large table's differences may add up to.
    const bool overflows = P::per_micro > 1 && ticks != static_cast<int64_t>(ticks);
    const Int128 carried = overflows ? ticks / P::per_day : 0;
    const Interval sum =
        checked_interval(state.months, state.days + carried, ticks - carried * P::per_day);
    out.set(row, averages ? divide_interval<P>(sum, static_cast<double>(state.count)) : sum);
  }
};

// A sum is a fixed numeric only if that has room for the sum of 2^63 rows.
Type exact_total_type(bool averages, Type input) {
  constexpr int row_count_digits = 19;
  const int digits = input.digits + row_count_digits;
  if (averages || !input.is_fixed_numeric() || digits > max_numeric_digits) return TypeId::Numeric;
  return Type::fixed_numeric(digits, input.scale);
}

AggregateFunctionPtr bind_numeric_total(bool averages, const std::string& name, BoundCall& call) {
  const Type input = call.args[0]->type;
  const Type result = exact_total_type(averages, input);
  if (input.layout() != Layout::I64) return std::make_shared<NumericSum>(name, result, averages);
  return make_aggregate(name, result, IntegerSum<int64_t, true>{averages, input.scale});
}

void add_totals(FunctionRegistry& registry, std::string_view name, bool averages) {
  const Type of_small = averages ? TypeId::Numeric : TypeId::Int8;
  const Type of_bigint = exact_total_type(averages, Type::fixed_numeric(19, 0));
  add_op_aggregate(registry, name, {{TypeId::Int2}, of_small},
                   IntegerSum<int16_t, false>{averages});
  add_op_aggregate(registry, name, {{TypeId::Int4}, of_small},
                   IntegerSum<int32_t, false>{averages});
  add_op_aggregate(registry, name, {{TypeId::Int8}, of_bigint},
                   IntegerSum<int64_t, false>{averages});
  add_op_aggregate(registry, name, {{TypeId::Float8}, TypeId::Float8},
                   FloatSum<double, double>{averages});
  for_each_precision([&]<typename P>(P) {
    add_op_aggregate(registry, name, {{P::interval}, P::interval}, IntervalSum<P>{averages});
  });
  registry.add_aggregate(name, {{{Pseudo::AnyNumeric}, TypeId::Numeric},
                                std::bind_front(bind_numeric_total, averages)});
}

}  // namespace

void register_sums(FunctionRegistry& registry) {
  add_totals(registry, "sum", false);
  add_totals(registry, "avg", true);
  add_op_aggregate(registry, "sum", {{TypeId::Float4}, TypeId::Float4},
                   FloatSum<float, float>{false});
  add_op_aggregate(registry, "avg", {{TypeId::Float4}, TypeId::Float8},
                   FloatSum<float, double>{true});
}

}  // namespace asofdb
