#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include "common/types/datetime/precision.h"
#include "common/vector/layout_dispatch.h"
#include "functions/aggregates/aggregate_groups.h"
#include "functions/aggregates/present_rows.h"
#include "functions/aggregates/series_summaries.h"
#include "functions/aggregates/series_tree.h"
#include "functions/aggregates/strict_aggregate.h"
#include "functions/check_cancellation.h"

// The aggregates that read their rows as a series: moving averages, time weights and counters.
namespace asofdb {
namespace {

constexpr double seconds_in_a_day = 86'400;

// An integer time counts as seconds.
double ticks_per_second_of(Type time) {
  if (time.is_integer()) return 1;
  if (time.is(TypeId::Date)) return 1 / seconds_in_a_day;
  return time.has_nanoseconds() ? Nanos::per_second : Micros::per_second;
}

uint32_t slot_count(const Vector& flat_or_constant) {
  return flat_or_constant.is_constant() ? 1 : flat_or_constant.size();
}

void check_alphas(const Vector& alphas) {
  const std::span values(alphas.values<double>(), slot_count(alphas));
  const auto is_bad = [](double alpha) { return !(alpha > 0 && alpha <= 1); };
  if (std::ranges::count_if(values, is_bad) == 0) return;
  throw SqlError(SqlState::InvalidParameterValue,
                 "alpha of ema must be greater than 0 and at most 1, not {:g}",
                 *std::ranges::find_if(values, is_bad))
      .with_hint("For a span of N rows, alpha is 2.0 / (N + 1).");
}

double checked_half_life(double ticks) {
  if (ticks > 0 && std::isfinite(ticks)) return ticks;
  throw SqlError(SqlState::InvalidParameterValue, "half-life of ema must be positive and finite");
}

double ticks_in_half_life(Interval half_life, double own_ticks_per_day, bool counts_days) {
  if (half_life.months != 0) {
    throw SqlError(SqlState::InvalidParameterValue, "half-life of ema cannot have months or years")
        .with_hint("Their lengths vary. Give it in days.");
  }
  const double ticks = static_cast<double>(half_life.ticks) + half_life.days * own_ticks_per_day;
  return counts_days ? ticks / own_ticks_per_day : ticks;
}

// In the ticks of `time`.
Vector half_lives_in_ticks(const Vector& half_lives, Type time) {
  const bool is_number = half_lives.type().is(TypeId::Float8);
  const double per_day = half_lives.type().has_nanoseconds() ? Nanos::per_day : Micros::per_day;
  const bool counts_days = time.is(TypeId::Date);
  VectorBuilder ticks(TypeId::Float8, slot_count(half_lives));
  for (uint32_t row = 0; row < ticks.capacity(); ++row) {
    ticks.set(row,
              checked_half_life(is_number ? half_lives.values<double>()[row]
                                          : ticks_in_half_life(half_lives.values<Interval>()[row],
                                                               per_day, counts_days)));
  }
  return half_lives.is_constant() ? ticks.finish().repeated(0, half_lives.size()) : ticks.finish();
}

Vector finite_ticks(const Vector& times) {
  return dispatch_integer(times.layout(), [&]<typename T>(T) {
    const std::span values(times.values<T>(), times.size());
    const auto is_infinite = [](T time) {
      return time == std::numeric_limits<T>::min() || time == std::numeric_limits<T>::max();
    };
    if (!times.type().is_integer() && std::ranges::count_if(values, is_infinite) > 0) {
      throw SqlError(SqlState::DatetimeFieldOverflow, "the times of a series must be finite");
    }
    if (times.layout() == Layout::I64) return times;
    VectorBuilder ticks(TypeId::Int8, times.size());
    std::ranges::copy(values, ticks.values<int64_t>());
    return ticks.finish();
  });
}

template <typename Summary>
constexpr bool has_times = requires(Summary summary) { summary.span; };

// Checks a call's arguments, none of which is NULL, and reads its rows as summaries.
template <typename Summary>
class SampleReader {
 public:
  explicit SampleReader(std::span<const Vector> args) : values_(args[0].flattened()) {
    if constexpr (has_times<Summary>) times_ = finite_ticks(args[1].flattened());
    if constexpr (is_smoothed) {
      smoothing_ = args.back().is_constant() ? args.back() : args.back().flattened();
      if constexpr (has_times<Summary>) {
        smoothing_ = half_lives_in_ticks(smoothing_, args[1].type());
      } else {
        check_alphas(smoothing_);
      }
    }
  }

  // A function from a row to its summary. It holds plain pointers, which stay in registers.
  auto summaries() const {
    return
        [values = values_.values<double>(), times = times_.values<int64_t>(),
         smoothing = smoothing_.values<double>(), step = size_t{smoothing_.is_flat()}](size_t row) {
          return Summary::of({values[row], has_times<Summary> ? times[row] : 0,
                              is_smoothed ? smoothing[row * step] : 0});
        };
  }

 private:
  static constexpr bool is_smoothed = requires(Summary summary) { summary.values; };

  Vector values_;
  Vector times_;
  Vector smoothing_;
};

class SeriesAggregate : public StrictAggregate {
 public:
  SeriesAggregate(std::string name, double ticks_per_second)
      : StrictAggregate(std::move(name), TypeId::Float8), ticks_per_second_(ticks_per_second) {}

  bool is_order_sensitive() const final { return true; }
  bool reads_series() const final { return true; }

 protected:
  double ticks_per_second() const { return ticks_per_second_; }

  // `summary` is null for no samples.
  template <typename Summary>
  void write(const Summary* summary, VectorBuilder& out, uint32_t row) const {
    RowType<std::optional<double>>::write(
        out, row, summary != nullptr ? summary->result(ticks_per_second_) : std::nullopt);
  }

 private:
  double ticks_per_second_;
};

// Takes the samples as they come.
template <typename Summary>
class OrderedSeries final : public SeriesAggregate {
 public:
  using SeriesAggregate::SeriesAggregate;

  size_t state_size() const override { return sizeof(State); }

  void combine(AggregateStates targets, Rows target_groups, AggregateStates sources,
               Rows source_groups, AggregateContext&) const override {
    for (size_t i = 0; i < target_groups.size(); ++i) {
      const auto& source = sources.at<State>(source_groups[i]);
      if (source.has_samples) targets.at<State>(target_groups[i]).append(source.summary);
    }
  }

  bool can_accumulate() const override { return true; }
  Vector accumulate(AggregateStates states, Rows groups, std::span<const Vector> args,
                    AggregateContext&) const override {
    VectorBuilder out(result_type(), groups.size());
    if (std::ranges::any_of(args, &Vector::may_have_nulls)) {
      accumulate_some(states, groups, args, out);
      return out.finish();
    }
    const SampleReader<Summary> samples(args);
    const auto sample_at = samples.summaries();
    for (uint32_t row = 0; row < groups.size(); ++row) {
      auto& state = states.at<State>(groups[row]);
      state.append(sample_at(row));
      write(&state.summary, out, row);
    }
    return out.finish();
  }

 private:
  struct State {
    Summary summary;
    bool has_samples;

    void append(const Summary& later) {
      if (has_samples) return summary.append(later);
      *this = {later, true};
    }
  };

  void add_rows(AggregateStates states, Rows groups, std::span<const Vector> args,
                AggregateContext&) const override {
    const SampleReader<Summary> samples(args);
    const auto sample_at = samples.summaries();
    for (size_t i = 0; i < groups.size(); ++i) states.at<State>(groups[i]).append(sample_at(i));
  }

  void accumulate_some(AggregateStates states, Rows groups, std::span<const Vector> args,
                       VectorBuilder& out) const {
    const PresentRows present(args, groups.size(), 0);
    const SampleReader<Summary> samples(present.args());
    const auto sample_at = samples.summaries();
    for (uint32_t row = 0, next = 0; row < groups.size(); ++row) {
      auto& state = states.at<State>(groups[row]);
      if (next < present.size() && present.row_of(next) == row) state.append(sample_at(next++));
      write(state.has_samples ? &state.summary : nullptr, out, row);
    }
  }

  void set_result(const std::byte* bytes, VectorBuilder& out, uint32_t row,
                  AggregateContext&) const override {
    const auto& state = *reinterpret_cast<const State*>(bytes);
    write(state.has_samples ? &state.summary : nullptr, out, row);
  }
};

// Puts the samples in order of time, for a window that is ordered by something else.
template <typename Summary>
class UnorderedSeries final : public SeriesAggregate {
 public:
  using SeriesAggregate::SeriesAggregate;

  size_t state_size() const override { return sizeof(State); }
  bool has_large_states() const override { return true; }
  AggregateFunctionPtr for_rows_in_time_order() const override {
    return std::make_shared<OrderedSeries<Summary>>(name(), ticks_per_second());
  }

  void combine(AggregateStates targets, Rows target_groups, AggregateStates sources,
               Rows source_groups, AggregateContext& context) const override {
    SeriesTree<Summary> trees(context.arena);
    for (size_t i = 0; i < target_groups.size(); ++i) {
      check_cancellation(context.function);
      auto& target = targets.at<State>(target_groups[i]);
      target.root = trees.unite(target.root, sources.at<State>(source_groups[i]).root);
    }
  }

 private:
  struct State {
    const typename SeriesTree<Summary>::Node* root;
  };

  void add_rows(AggregateStates states, Rows groups, std::span<const Vector> args,
                AggregateContext& context) const override {
    const SampleReader<Summary> samples(args);
    const auto sample_at = samples.summaries();
    SeriesTree<Summary> trees(context.arena);
    std::vector<Summary> run;
    for (size_t i = 0; i < groups.size(); ++i) {
      run.push_back(sample_at(i));
      if (i + 1 < groups.size() && groups[i + 1] == groups[i]) continue;
      auto& state = states.at<State>(groups[i]);
      state.root = trees.unite(state.root, trees.make(run));
      run.clear();
    }
  }

  void set_result(const std::byte* bytes, VectorBuilder& out, uint32_t row,
                  AggregateContext&) const override {
    const auto* root = reinterpret_cast<const State*>(bytes)->root;
    write(root != nullptr ? &root->whole : nullptr, out, row);
  }
};

// A bad constant is reported even if there are no rows.
AggregateFunctionPtr bind_ema_by_alpha(const std::string& name, BoundCall& call) {
  if (const Value* alpha = call.constant(1)) check_alphas(Vector::constant(*alpha, 1));
  return std::make_shared<OrderedSeries<EmaByAlpha>>(name, 1);
}

template <typename Summary>
AggregateFunctionPtr bind_timed_series(const std::string& name, BoundCall& call) {
  const Type time = call.args[1]->type;
  if (const Value* half_life = call.args.size() > 2 ? call.constant(2) : nullptr) {
    half_lives_in_ticks(Vector::constant(*half_life, 1), time);
  }
  return std::make_shared<UnorderedSeries<Summary>>(name, ticks_per_second_of(time));
}

}  // namespace

void register_series_aggregates(FunctionRegistry& registry) {
  using enum TypeId;
  registry.add_aggregate("ema", {{{Float8, Float8}, Float8}, bind_ema_by_alpha});
  for (const Type time :
       {Int2, Int4, Int8, Date, Timestamp, TimestampTz, TimestampNs, TimestampTzNs}) {
    const TypeId length = time.is_integer()        ? Float8
                          : time.has_nanoseconds() ? IntervalNs
                                                   : Interval;
    registry.add_aggregate("ema", {{{Float8, time, length}, Float8}, bind_timed_series<EmaByTime>});
    const Signature timed{{Float8, time}, Float8};
    registry.add_aggregate("time_weighted_avg", {timed, bind_timed_series<TimeWeightedAverage>});
    registry.add_aggregate("counter_increase", {timed, bind_timed_series<CounterGrowth<false>>});
    registry.add_aggregate("counter_rate", {timed, bind_timed_series<CounterGrowth<true>>});
  }
}

}  // namespace asofdb
