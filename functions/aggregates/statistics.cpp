#include <cmath>
#include <limits>
#include <optional>

#include "common/types/numeric/numeric_moments.h"
#include "functions/aggregates/aggregate_groups.h"
#include "functions/aggregates/strict_aggregate.h"
#include "functions/check_cancellation.h"
#include "functions/math/math_errors.h"

// The variance, covariance and regression families. Floats use the updates of Youngs and Cramer,
// which keep sums of squared deviations and so avoid cancellation.
namespace asofdb {
namespace {

struct Spread {
  const char* name;
  bool of_sample;
  bool takes_root;

  bool is_defined_for(double count) const { return count > (of_sample ? 1 : 0); }
};

constexpr Spread spreads[] = {
    {"var_pop", false, false},   {"var_samp", true, false},   {"variance", true, false},
    {"stddev_pop", false, true}, {"stddev_samp", true, true}, {"stddev", true, true},
};

// The sum of one variable and of its squared deviations from the mean.
struct Moments {
  double sum;
  double squares;

  // Returns the deviation that the new value adds, scaled by `count`, which includes it.
  double include(double value, double count) {
    const bool was_finite = std::isfinite(sum);
    sum += value;
    if (!std::isfinite(sum)) [[unlikely]] {
      if (was_finite && std::isfinite(value)) throw_float_overflow();
      squares = std::numeric_limits<double>::quiet_NaN();
    }
    return value * count - sum;
  }

  void add_squares(double amount) { squares = checked_float(squares + amount, false); }

  // Returns the difference between the means.
  double absorb(const Moments& other, double count, double other_count) {
    const double gap = sum / count - other.sum / other_count;
    sum = checked_float(sum + other.sum, std::isinf(sum) || std::isinf(other.sum));
    squares += other.squares;
    add_squares(count * other_count * gap * gap / (count + other_count));
    return gap;
  }
};

struct FloatSpread {
  using Input = double;
  struct State {
    double count;
    Moments x;
  };

  Spread spread;

  void add(State& state, double value, Arena&) const {
    const double before = state.count++;
    const double deviation = state.x.include(value, state.count);
    if (before > 0) state.x.add_squares(deviation * deviation / (state.count * before));
  }
  void merge(State& state, const State& other, Arena&) const {
    if (state.count == 0) {
      state = other;
    } else if (other.count > 0) {
      state.x.absorb(other.x, state.count, other.count);
      state.count += other.count;
    }
  }
  void finish(const State& state, VectorBuilder& out, uint32_t row) const {
    if (!spread.is_defined_for(state.count)) return out.set_null(row);
    const double variance = state.x.squares / (state.count - (spread.of_sample ? 1 : 0));
    out.set(row, spread.takes_root ? std::sqrt(variance) : variance);
  }
};

// For integers and numerics of any layout.
class ExactSpread final : public StrictAggregate {
 public:
  explicit ExactSpread(Spread spread)
      : StrictAggregate(spread.name, TypeId::Numeric), spread_(spread) {}

  size_t state_size() const override { return sizeof(NumericMoments); }

  void combine(AggregateStates targets, Rows target_groups, AggregateStates sources,
               Rows source_groups, AggregateContext& context) const override {
    for (size_t i = 0; i < target_groups.size(); ++i) {
      check_cancellation(context.function);
      targets.at<NumericMoments>(target_groups[i])
          .merge(sources.at<NumericMoments>(source_groups[i]), context.arena);
    }
  }

 private:
  void add_rows(AggregateStates states, Rows groups, std::span<const Vector> args,
                AggregateContext& context) const override {
    for (uint32_t row = 0; row < groups.size(); ++row) {
      check_cancellation(context.function);
      states.at<NumericMoments>(groups[row]).add(numeric_at(args[0], row), context.arena);
    }
  }

  void set_result(const std::byte* state, VectorBuilder& out, uint32_t row,
                  AggregateContext& context) const override {
    check_cancellation(context.function);
    const auto& moments = *reinterpret_cast<const NumericMoments*>(state);
    if (!spread_.is_defined_for(moments.count())) return out.set_null(row);
    set_numeric(out, row,
                spread_.takes_root ? moments.standard_deviation(spread_.of_sample)
                                   : moments.variance(spread_.of_sample));
  }

  Spread spread_;
};

struct PairMoments {
  double count;
  Moments x;
  Moments y;
  double products;  // of the deviations
};

using PairStatistic = std::optional<double> (*)(const PairMoments&);

struct Regression {
  using Input = double;
  using State = PairMoments;
  static constexpr bool takes_pairs = true;

  PairStatistic statistic;

  void add(State& state, double y, double x, Arena&) const {
    const double before = state.count++;
    const double dx = state.x.include(x, state.count);
    const double dy = state.y.include(y, state.count);
    if (before > 0) {
      const double weight = 1 / (state.count * before);
      state.x.add_squares(dx * dx * weight);
      state.y.add_squares(dy * dy * weight);
      state.products += dx * dy * weight;
    }
    if (!std::isfinite(x) || !std::isfinite(y)) {
      state.products = std::numeric_limits<double>::quiet_NaN();
    }
  }
  void merge(State& state, const State& other, Arena&) const {
    if (state.count == 0) {
      state = other;
    } else if (other.count > 0) {
      const double dx = state.x.absorb(other.x, state.count, other.count);
      const double dy = state.y.absorb(other.y, state.count, other.count);
      state.products += other.products;
      state.products += state.count * other.count * dx * dy / (state.count + other.count);
      state.count += other.count;
    }
  }
  void finish(const State& state, VectorBuilder& out, uint32_t row) const {
    RowType<std::optional<double>>::write(out, row,
                                          state.count > 0 ? statistic(state) : std::nullopt);
  }
};

std::optional<double> ratio(double dividend, double divisor) {
  return divisor == 0 ? std::nullopt : std::optional(dividend / divisor);
}

constexpr std::pair<const char*, PairStatistic> pair_statistics[] = {
    {"covar_pop", [](const PairMoments& m) { return ratio(m.products, m.count); }},
    {"covar_samp", [](const PairMoments& m) { return ratio(m.products, m.count - 1); }},
    {"corr",
     [](const PairMoments& m) { return ratio(m.products, std::sqrt(m.x.squares * m.y.squares)); }},
    {"regr_avgx", [](const PairMoments& m) { return ratio(m.x.sum, m.count); }},
    {"regr_avgy", [](const PairMoments& m) { return ratio(m.y.sum, m.count); }},
    {"regr_sxx", [](const PairMoments& m) { return std::optional(m.x.squares); }},
    {"regr_syy", [](const PairMoments& m) { return std::optional(m.y.squares); }},
    {"regr_sxy", [](const PairMoments& m) { return std::optional(m.products); }},
    {"regr_slope", [](const PairMoments& m) { return ratio(m.products, m.x.squares); }},
    {"regr_intercept",
     [](const PairMoments& m) -> std::optional<double> {
       if (m.x.squares == 0) return std::nullopt;
       return (m.y.sum - m.x.sum * m.products / m.x.squares) / m.count;
     }},
    {"regr_r2",
     [](const PairMoments& m) -> std::optional<double> {
       if (m.x.squares != 0 && m.y.squares == 0) return 1;
       return ratio(m.products * m.products, m.x.squares * m.y.squares);
     }},
};

}  // namespace

void register_statistics(FunctionRegistry& registry) {
  using enum TypeId;
  for (const Spread& spread : spreads) {
    add_op_aggregate(registry, spread.name, {{Float8}, Float8}, FloatSpread{spread});
    for (const ParamType type :
         {ParamType(Int2), ParamType(Int4), ParamType(Int8), ParamType(Pseudo::AnyNumeric)}) {
      registry.add_aggregate(spread.name,
                             {{{type}, Numeric}, [spread](const std::string&, BoundCall&) {
                                return std::make_shared<ExactSpread>(spread);
                              }});
    }
  }
  for (const auto& [name, statistic] : pair_statistics) {
    add_op_aggregate(registry, name, {{Float8, Float8}, Float8}, Regression{statistic});
  }
}

}  // namespace asofdb
