#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "common/types/nested/array.h"
#include "functions/aggregates/aggregate_groups.h"
#include "functions/aggregates/strict_aggregate.h"
#include "functions/math/math_errors.h"
#include "functions/math/width_bucket.h"

// The weighted mean, and the shape of a distribution: skewness, kurtosis and histograms.
namespace asofdb {
namespace {

struct WeightedAverage {
  using Input = double;
  struct State {
    double products;
    double weights;
  };
  static constexpr bool takes_pairs = true;

  void add(State& state, double value, double weight, Arena& arena) const {
    const double product = checked_float(value * weight, std::isinf(value) || std::isinf(weight));
    merge(state, {product, weight}, arena);
  }
  void merge(State& state, const State& other, Arena&) const {
    const auto sum = [](double a, double b) {
      return checked_float(a + b, std::isinf(a) || std::isinf(b));
    };
    state = {sum(state.products, other.products), sum(state.weights, other.weights)};
  }
  void finish(const State& state, VectorBuilder& out, uint32_t row) const {
    state.weights == 0 ? out.set_null(row) : out.set(row, state.products / state.weights);
  }
};

// Sums of powers of the deviations from the mean, which avoids cancellation.
struct CentralMoments {
  double count;
  double mean;
  double second;
  double third;
  double fourth;

  void absorb(const CentralMoments& other) {
    const double total = count + other.count;
    const double own = count / total;
    const double added = other.count / total;
    const double gap = other.mean - mean;
    const double between = gap * gap * count * added;
    fourth += other.fourth + between * gap * gap * (own * own - own * added + added * added) +
              6 * gap * gap * (own * own * other.second + added * added * second) +
              4 * gap * (own * other.third - added * third);
    third += other.third + between * gap * (own - added) +
             3 * gap * (own * other.second - added * second);
    second += other.second + between;
    mean += gap * added;
    count = total;
  }
};

// Both are corrected for the size of the sample.
std::optional<double> sample_skewness(const CentralMoments& m) {
  const double n = m.count;
  if (n < 3 || m.second == 0) return std::nullopt;
  return n * std::sqrt(n - 1) / (n - 2) * (m.third / m.second / std::sqrt(m.second));
}

std::optional<double> sample_excess_kurtosis(const CentralMoments& m) {
  const double n = m.count;
  if (n < 4 || m.second == 0) return std::nullopt;
  const double kurtosis = n * (m.fourth / m.second / m.second);
  return (n - 1) / ((n - 2) * (n - 3)) * ((n + 1) * kurtosis - 3 * (n - 1));
}

struct MomentStatistic {
  using Input = double;
  using State = CentralMoments;

  std::optional<double> (*statistic)(const CentralMoments&);

  void add(State& state, double value, Arena& arena) const {
    const double deviation = std::isfinite(value) ? 0 : std::numeric_limits<double>::quiet_NaN();
    merge(state, {1, value, deviation, deviation, deviation}, arena);
  }
  void merge(State& state, const State& other, Arena&) const {
    if (state.count == 0) {
      state = other;
    } else if (other.count > 0) {
      state.absorb(other);
    }
  }
  void finish(const State& state, VectorBuilder& out, uint32_t row) const {
    const std::optional<double> result = statistic(state);
    if (result && !std::isfinite(*result) && std::isfinite(state.mean)) throw_float_overflow();
    RowType<std::optional<double>>::write(out, row, result);
  }
};

// Equal buckets from `low` to `high`, with one more for what lies on either side.
struct HistogramBuckets {
  static constexpr int32_t max_count = 100'000;

  double low;
  double high;
  int32_t count;

  bool operator==(const HistogramBuckets&) const = default;
  size_t size() const { return count + 2; }
  // NaN is greater than any number, as in ORDER BY.
  size_t index_of(double value) const {
    return std::isnan(value) ? count + 1 : float_width_bucket(value, low, high, count);
  }

  void check() const {
    if (count <= 0 || count > max_count) {
      throw SqlError(SqlState::InvalidParameterValue,
                     "a histogram must have between 1 and {} buckets, not {}", max_count, count);
    }
    if (!std::isfinite(low) || !std::isfinite(high) || low >= high) {
      throw SqlError(SqlState::InvalidParameterValue,
                     "bounds of a histogram must be finite, and the lower less than the upper");
    }
  }
};

class Histogram final : public StrictAggregate {
 public:
  using StrictAggregate::StrictAggregate;

  size_t state_size() const override { return sizeof(State); }
  bool has_large_states() const override { return true; }

  void combine(AggregateStates targets, Rows target_groups, AggregateStates sources,
               Rows source_groups, AggregateContext& context) const override {
    for (size_t i = 0; i < target_groups.size(); ++i) {
      const auto& source = sources.at<State>(source_groups[i]);
      if (source.counts == nullptr) continue;
      int64_t* counts =
          targets.at<State>(target_groups[i]).counts_of(source.buckets, context.arena);
      for (size_t j = 0; j < source.buckets.size(); ++j) counts[j] += source.counts[j];
    }
  }

 private:
  struct State {
    HistogramBuckets buckets;
    int64_t* counts;

    int64_t* counts_of(const HistogramBuckets& wanted, Arena& arena) {
      if (counts != nullptr && buckets == wanted) return counts;
      if (counts != nullptr) {
        throw SqlError(SqlState::InvalidParameterValue,
                       "bounds and buckets of a histogram must be the same for all its rows");
      }
      wanted.check();
      buckets = wanted;
      counts = reinterpret_cast<int64_t*>(
          arena.allocate(buckets.size() * sizeof(int64_t), alignof(int64_t)));
      std::fill_n(counts, buckets.size(), 0);
      return counts;
    }
  };

  void add_rows(AggregateStates states, Rows groups, std::span<const Vector> args,
                AggregateContext& context) const override {
    for (size_t i = 0; i < groups.size(); ++i) {
      const HistogramBuckets buckets{args[1].values<double>()[i], args[2].values<double>()[i],
                                     args[3].values<int32_t>()[i]};
      int64_t* counts = states.at<State>(groups[i]).counts_of(buckets, context.arena);
      ++counts[buckets.index_of(args[0].values<double>()[i])];
    }
  }

  void set_result(const std::byte* bytes, VectorBuilder& out, uint32_t row,
                  AggregateContext&) const override {
    const auto& state = *reinterpret_cast<const State*>(bytes);
    if (state.counts == nullptr) return out.set_null(row);
    ArrayWriter writer(TypeId::Int4);
    for (const int64_t count : std::span(state.counts, state.buckets.size())) {
      if (count > std::numeric_limits<int32_t>::max()) throw_integer_overflow(sizeof(int32_t));
      writer.add_raw(static_cast<int32_t>(count));
    }
    out.set_string(row, writer.finish());
  }
};

}  // namespace

void register_distributions(FunctionRegistry& registry) {
  using enum TypeId;
  add_op_aggregate<WeightedAverage>(registry, "weighted_avg", {{Float8, Float8}, Float8});
  add_op_aggregate(registry, "skewness", {{Float8}, Float8}, MomentStatistic{sample_skewness});
  add_op_aggregate(registry, "kurtosis", {{Float8}, Float8},
                   MomentStatistic{sample_excess_kurtosis});
  registry.add_aggregate("histogram", {{{Float8, Float8, Float8, Int4}, Type(Int4).array_of()},
                                       [](const std::string& name, BoundCall& call) {
                                         return std::make_shared<Histogram>(name, call.result);
                                       }});
}

}  // namespace asofdb
