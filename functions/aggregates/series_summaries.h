#pragma once

#include <cmath>
#include <cstdint>
#include <optional>

// What the aggregates of a series keep of a stretch of it. Each summary is made from one Sample,
// and `append` extends it by the summary of the stretch that follows. That is associative, so
// workers and window frames can share stretches.
namespace asofdb {

struct Sample {
  double value;
  int64_t time;      // in the ticks of its type
  double smoothing;  // an EMA's alpha, or its half-life in ticks
};

inline double ticks_between(int64_t earlier, int64_t later) {
  const uint64_t ticks = static_cast<uint64_t>(later) - static_cast<uint64_t>(earlier);
  return static_cast<double>(ticks);
}

struct TimeSpan {
  int64_t first;
  int64_t last;

  double ticks() const { return ticks_between(first, last); }
};

// An exponential moving average that starts at the stretch's first value.
struct SmoothedValues {
  double first;
  double average;
  double weight_of_first;

  static SmoothedValues of(double value) { return {value, value, 1}; }
  // `alpha` is that of the first of the later values.
  void append(const SmoothedValues& later, double alpha) {
    const double start = average + alpha * (later.first - average);
    const double weight = later.weight_of_first;
    average = weight == 1 ? start : later.average + weight * (start - later.first);
    // Left to decay, the weight would become subnormal, and slow to multiply.
    constexpr double negligible = 0x1p-900;
    weight_of_first *= (1 - alpha) * weight;
    if (weight_of_first < negligible) weight_of_first = 0;
  }
};

struct EmaByAlpha {
  SmoothedValues values;
  double first_alpha;

  static EmaByAlpha of(Sample sample) {
    return {SmoothedValues::of(sample.value), sample.smoothing};
  }
  void append(const EmaByAlpha& later) { values.append(later.values, later.first_alpha); }
  std::optional<double> result(double /*ticks_per_second*/) const { return values.average; }
};

struct EmaByTime {
  TimeSpan span;
  SmoothedValues values;
  double first_half_life;

  static EmaByTime of(Sample sample) {
    return {{sample.time, sample.time}, SmoothedValues::of(sample.value), sample.smoothing};
  }
  void append(const EmaByTime& later) {
    const double half_lives = ticks_between(span.last, later.span.first) / later.first_half_life;
    values.append(later.values, 1 - std::exp2(-half_lives));
    span.last = later.span.last;
  }
  std::optional<double> result(double /*ticks_per_second*/) const { return values.average; }
};

struct TimeWeightedAverage {
  TimeSpan span;
  double last_value;
  double area;
  double sum;
  double count;

  static TimeWeightedAverage of(Sample sample) {
    return {{sample.time, sample.time}, sample.value, 0, sample.value, 1};
  }
  void append(const TimeWeightedAverage& later) {
    // A value that holds for no time counts for nothing, even if it is infinite.
    if (later.span.first != span.last) {
      area += last_value * ticks_between(span.last, later.span.first);
    }
    area += later.area;
    sum += later.sum;
    count += later.count;
    last_value = later.last_value;
    span.last = later.span.last;
  }
  std::optional<double> result(double /*ticks_per_second*/) const {
    return span.first == span.last ? sum / count : area / span.ticks();
  }
};

template <bool IsRate>
struct CounterGrowth {
  TimeSpan span;
  double first_value;
  double last_value;
  double increase;

  static CounterGrowth of(Sample sample) {
    return {{sample.time, sample.time}, sample.value, sample.value, 0};
  }
  void append(const CounterGrowth& later) {
    const bool was_reset = later.first_value < last_value;
    increase += (was_reset ? later.first_value : later.first_value - last_value) + later.increase;
    last_value = later.last_value;
    span.last = later.span.last;
  }
  std::optional<double> result(double ticks_per_second) const {
    if (!IsRate) return increase;
    if (span.first == span.last) return std::nullopt;
    return increase * ticks_per_second / span.ticks();
  }
};

}  // namespace asofdb
