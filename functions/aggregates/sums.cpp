#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/types/datetime/arithmetic.h"
#include "common/types/numeric/numeric.h"
#include "functions/aggregates/aggregate_groups.h"
#include "functions/aggregates/strict_aggregate.h"
#include "functions/math/math_errors.h"

// sum and avg.
namespace asofdb {
namespace {

void set_total(VectorBuilder& out, uint32_t row, const Numeric& sum, int64_t count, bool averages) {
  if (count == 0) return out.set_null(row);
  set_numeric(out, row, averages ? sum / Numeric::of(count) : sum);
}

// Integers, and fixed numerics, whose greatest value is NaN.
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

  static void increase(State& state, Int128 amount) {
    Int128 sum = state.sum.get();
    if constexpr (sizeof(T) < sizeof(Int128)) {
      sum += amount;
    } else if (__builtin_add_overflow(sum, amount, &sum)) {
      throw_numeric_overflow();
    }
    state.sum.set(sum);
  }

  static void add_value(State& state, T value) {
    if (IsNumeric && value == fixed_nan<T>) [[unlikely]] {
      state.count |= nan_flag;
    } else {
      increase(state, value);
      ++state.count;
    }
  }
  void add(State& state, T value, Arena&) const { add_value(state, value); }

  void add_all(State& state, std::span<const T> values) const {
    if constexpr (sizeof(T) == sizeof(Int128)) {
      for (const T value : values) add_value(state, value);
    } else {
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
  }

  void merge(State& state, const State& other, Arena&) const {
    increase(state, other.sum.get());
    state.count = (state.count + (other.count & ~nan_flag)) | (other.count & nan_flag);
  }

  void finish(const State& state, VectorBuilder& out, uint32_t row) const {
    if (state.count == 0) return out.set_null(row);
    if ((state.count & nan_flag) != 0) return set_numeric(out, row, Numeric::nan());
    const Int128 sum = state.sum.get();
    if (sum >= powers_of_ten.back() || sum <= -powers_of_ten.back()) throw_numeric_overflow();
    if (averages) return set_total(out, row, Numeric::of(sum, scale), state.count, true);
    if constexpr (sizeof(T) < sizeof(int64_t)) {
      if (sum != static_cast<int64_t>(sum)) throw_integer_overflow(sizeof(int64_t));
      out.set(row, static_cast<int64_t>(sum));
    } else {
      out.set(row, sum);
    }
  }
};

// Numerics that carry their own scale.
struct NumericSum {
  using Input = StringRef;
  struct State {
    Unaligned<Int128> coefficient;
    int32_t scale;
    Numeric::Kind kind;
    int64_t count;

    Numeric sum() const { return {coefficient.get(), scale, kind}; }
  };

  bool averages;

  // Whether the coefficients can simply be added, as they can for nearly every row.
  static bool lines_up(const State& state, const Numeric& amount) {
    constexpr Int128 limit = powers_of_ten[max_numeric_digits - 1];
    const auto is_small = [](Int128 value) { return value > -limit && value < limit; };
    return state.kind == Numeric::Kind::Finite && amount.is_finite() &&
           (amount.scale == state.scale ||
            (amount.coefficient == 0 && amount.scale < state.scale)) &&
           is_small(state.coefficient.get()) && is_small(amount.coefficient);
  }

  static void increase(State& state, const Numeric& amount, int64_t count) {
    if (state.count > 0 && lines_up(state, amount)) {
      state.coefficient.set(state.coefficient.get() + amount.coefficient);
    } else {
      const Numeric sum = state.count == 0 ? amount : state.sum() + amount;
      state.coefficient.set(sum.coefficient);
      state.scale = sum.scale;
      state.kind = sum.kind;
    }
    state.count += count;
  }
  void add(State& state, const StringRef& value, Arena&) const {
    increase(state, decode_numeric(value.view()), 1);
  }
  void merge(State& state, const State& other, Arena&) const {
    if (other.count > 0) increase(state, other.sum(), other.count);
  }
  void finish(const State& state, VectorBuilder& out, uint32_t row) const {
    set_total(out, row, state.sum(), state.count, averages);
  }
};

template <typename T, typename Sum>
struct FloatSum {
  using Input = T;
  struct State {
    Sum sum;
    int64_t count;
  };
  // Small inputs are added in order, so that they round exactly as PostgreSQL's do.
  static constexpr int64_t rows_added_in_order = 65'536;

  bool averages;

  static void increase(State& state, Sum amount, int64_t count) {
    const Sum sum = state.sum + amount;
    if (std::isinf(sum) && !std::isinf(state.sum) && !std::isinf(amount)) throw_float_overflow();
    state.sum = sum;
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
    State local = state;
    for (const T value : values) increase(local, value, 1);
    state = local;
  }

  void merge(State& state, const State& other, Arena&) const {
    increase(state, other.sum, other.count);
  }
  void finish(const State& state, VectorBuilder& out, uint32_t row) const {
    if (state.count == 0) return out.set_null(row);
    out.set<Sum>(row, averages ? state.sum / static_cast<Sum>(state.count) : state.sum);
  }
};

struct IntervalSum {
  using Input = Interval;
  struct State {
    Interval sum;
    int64_t count;
  };

  bool averages;

  void add(State& state, Interval value, Arena&) const {
    state = {state.sum + value, state.count + 1};
  }
  void merge(State& state, const State& other, Arena&) const {
    state = {state.sum + other.sum, state.count + other.count};
  }
  void finish(const State& state, VectorBuilder& out, uint32_t row) const {
    if (state.count == 0) return out.set_null(row);
    out.set(row, averages ? state.sum / static_cast<double>(state.count) : state.sum);
  }
};

Type exact_total_type(bool averages, int scale) {
  return averages ? TypeId::Numeric : Type::fixed_numeric(max_numeric_digits, scale);
}

AggregateFunctionPtr bind_numeric_total(bool averages, const std::string& name, BoundCall& call) {
  const Type input = call.args[0]->type;
  if (!input.is_fixed_numeric()) return make_aggregate(name, call.result, NumericSum{averages});
  const Type result = exact_total_type(averages, input.scale);
  if (input.layout() == Layout::I64) {
    return make_aggregate(name, result, IntegerSum<int64_t, true>{averages, input.scale});
  }
  return make_aggregate(name, result, IntegerSum<Int128, true>{averages, input.scale});
}

void add_totals(FunctionRegistry& registry, std::string_view name, bool averages) {
  const Type of_small = averages ? TypeId::Numeric : TypeId::Int8;
  add_op_aggregate(registry, name, {{TypeId::Int2}, of_small},
                   IntegerSum<int16_t, false>{averages});
  add_op_aggregate(registry, name, {{TypeId::Int4}, of_small},
                   IntegerSum<int32_t, false>{averages});
  add_op_aggregate(registry, name, {{TypeId::Int8}, exact_total_type(averages, 0)},
                   IntegerSum<int64_t, false>{averages});
  add_op_aggregate(registry, name, {{TypeId::Float8}, TypeId::Float8},
                   FloatSum<double, double>{averages});
  add_op_aggregate(registry, name, {{TypeId::Interval}, TypeId::Interval}, IntervalSum{averages});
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
