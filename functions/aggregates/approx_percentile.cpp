#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <vector>

#include "functions/aggregates/aggregate_groups.h"
#include "functions/aggregates/float_order.h"
#include "functions/aggregates/key_counts.h"
#include "functions/aggregates/percentiles.h"
#include "functions/aggregates/strict_aggregate.h"
#include "functions/check_cancellation.h"

namespace asofdb {
namespace {

// Counts floats in buckets, each of those that differ only in the last bits of their mantissas. It
// starts with exact values, and drops bits whenever there are too many buckets, so the closer the
// values lie the finer it stays. The outcome does not depend on their order.
class PercentileSketch {
 public:
  bool is_empty() const { return count_ == 0; }

  void add(double value, Arena& arena) {
    const int64_t key = float_order_key(value);
    widen_range(key, key);
    ++count_;
    // The keys of negative floats are one less than their negated magnitudes.
    add_bucket(key < 0 ? key + 1 : key, 0, 1, arena);
  }

  void merge(const PercentileSketch& other, Arena& arena) {
    if (other.is_empty()) return;
    widen_range(other.least_, other.greatest_);
    count_ += other.count_;
    if (other.dropped_bits_ > dropped_bits_) drop_bits(other.dropped_bits_, arena);
    other.buckets_.for_each([&](KeyCounts::Slot slot) {
      add_bucket(slot.key, other.dropped_bits_, slot.count, arena);
    });
  }

  double percentile(double fraction) const {
    std::vector<KeyCounts::Slot> buckets = listed_buckets();
    std::ranges::sort(buckets, {}, &KeyCounts::Slot::key);
    const auto [rank, weight] = continuous_percentile(fraction, count_);
    return interpolate_percentile(at_rank(buckets, rank),
                                  at_rank(buckets, std::min(rank + 1, count_ - 1)), weight);
  }

 private:
  static constexpr uint32_t wanted_buckets = 3000;
  // That leaves 6, so a bucket's middle is within 1/128 of its values.
  static constexpr uint32_t max_dropped_bits = 46;

  // Rounds towards zero.
  static int64_t without_bits(int64_t key, uint32_t count) {
    return key < 0 ? -(-key >> count) : key >> count;
  }

  void widen_range(int64_t least, int64_t greatest) {
    least_ = is_empty() ? least : std::min(least_, least);
    greatest_ = is_empty() ? greatest : std::max(greatest_, greatest);
  }

  void add_bucket(int64_t key, uint32_t already_dropped, uint64_t count, Arena& arena) {
    buckets_.add(without_bits(key, dropped_bits_ - already_dropped), count, arena);
    if (buckets_.size() > wanted_buckets && dropped_bits_ < max_dropped_bits) [[unlikely]] {
      drop_bits(dropped_bits_ + 1, arena);
    }
  }

  // At least so many, and as many more as it takes to have few enough buckets.
  void drop_bits(uint32_t dropped, Arena& arena) {
    std::vector<KeyCounts::Slot> buckets = listed_buckets();
    std::ranges::sort(buckets, {}, &KeyCounts::Slot::key);
    const auto count_without = [&](uint32_t bits) {
      size_t count = buckets.empty() ? 0 : 1;
      for (size_t i = 1; i < buckets.size(); ++i) {
        count += without_bits(buckets[i].key, bits) != without_bits(buckets[i - 1].key, bits);
      }
      return count;
    };
    while (dropped < max_dropped_bits && count_without(dropped - dropped_bits_) > wanted_buckets) {
      ++dropped;
    }
    buckets_.clear();
    for (const auto [key, count] : buckets) {
      buckets_.add(without_bits(key, dropped - dropped_bits_), count, arena);
    }
    dropped_bits_ = dropped;
  }

  std::vector<KeyCounts::Slot> listed_buckets() const {
    std::vector<KeyCounts::Slot> buckets;
    buckets.reserve(buckets_.size());
    buckets_.for_each([&](KeyCounts::Slot slot) { buckets.push_back(slot); });
    return buckets;
  }

  double at_rank(std::span<const KeyCounts::Slot> sorted, uint64_t rank) const {
    if (rank == 0 || rank == count_ - 1) return float_of_order_key(rank == 0 ? least_ : greatest_);
    auto bucket = sorted.begin();
    for (; rank >= bucket->count; ++bucket) rank -= bucket->count;
    const int64_t middle = float_order_key(middle_of(bucket->key));
    return float_of_order_key(std::clamp(middle, least_, greatest_));
  }

  // Zero, the infinities and NaN stand for themselves.
  double middle_of(int64_t key) const {
    int64_t magnitude = std::abs(key) << dropped_bits_;
    if (magnitude != 0 && std::isfinite(std::bit_cast<double>(magnitude))) {
      magnitude += (int64_t{1} << dropped_bits_) / 2;
    }
    return key < 0 ? -std::bit_cast<double>(magnitude) : std::bit_cast<double>(magnitude);
  }

  KeyCounts buckets_;
  uint64_t count_;
  int64_t least_;  // as order keys
  int64_t greatest_;
  uint32_t dropped_bits_;
};

// Its arguments are the fraction and the value.
class ApproxPercentile final : public StrictAggregate {
 public:
  explicit ApproxPercentile(std::string name) : StrictAggregate(std::move(name), TypeId::Float8) {}

  size_t state_size() const override { return sizeof(State); }
  bool has_large_states() const override { return true; }
  bool is_quantile() const override { return true; }

  void combine(AggregateStates targets, Rows target_groups, AggregateStates sources,
               Rows source_groups, AggregateContext& context) const override {
    for (size_t i = 0; i < target_groups.size(); ++i) {
      check_cancellation(context.function);
      auto& target = targets.at<State>(target_groups[i]);
      const auto& source = sources.at<State>(source_groups[i]);
      if (target.sketch.is_empty()) target.fraction = source.fraction;
      target.sketch.merge(source.sketch, context.arena);
    }
  }

 private:
  struct State {
    PercentileSketch sketch;
    double fraction;
  };

  void add_rows(AggregateStates states, Rows groups, std::span<const Vector> args,
                AggregateContext& context) const override {
    for (size_t i = 0; i < groups.size(); ++i) {
      auto& state = states.at<State>(groups[i]);
      if (state.sketch.is_empty()) state.fraction = checked_fraction(args[0].values<double>()[i]);
      state.sketch.add(args[1].values<double>()[i], context.arena);
    }
  }

  void set_result(const std::byte* bytes, VectorBuilder& out, uint32_t row,
                  AggregateContext& context) const override {
    check_cancellation(context.function);
    const auto& state = *reinterpret_cast<const State*>(bytes);
    if (state.sketch.is_empty()) return out.set_null(row);
    out.set(row, state.sketch.percentile(state.fraction));
  }
};

}  // namespace

void register_approx_percentile(FunctionRegistry& registry) {
  registry.add_aggregate("approx_percentile", {{{TypeId::Float8, TypeId::Float8}, TypeId::Float8},
                                               [](const std::string& name, BoundCall& call) {
                                                 put_fraction_first(call);
                                                 return std::make_shared<ApproxPercentile>(name);
                                               }});
}

}  // namespace asofdb
