#include <algorithm>
#include <cmath>
#include <map>

#include "common/types/comparable.h"
#include "common/types/nested/array.h"
#include "common/vector/layout_dispatch.h"
#include "functions/aggregates/aggregate_groups.h"
#include "functions/aggregates/float_order.h"
#include "functions/aggregates/ordered_set_aggregate.h"
#include "functions/aggregates/percentiles.h"
#include "functions/aggregates/ranked_integers.h"
#include "functions/check_cancellation.h"

// Percentiles and the mode.
namespace asofdb {
namespace {

// The values of a group, put in order only as far as the questions asked of them need.
class RankedValues {
 public:
  RankedValues(const Vector& values, bool descending, const FunctionContext& context)
      : values_(values), descending_(descending), context_(context) {
    const Vector keys = to_comparable(values);
    if (keys.layout() == Layout::String || keys.layout() == Layout::I128) {
      rank_wide_keys(keys);
      return;
    }
    entries_.resize(keys.size());
    dispatch_integer(keys.layout(), [&]<typename T>(T) {
      for (uint32_t row = 0; row < keys.size(); ++row) {
        entries_[row] = {static_cast<int64_t>(keys.values<T>()[row]), row};
      }
    });
  }

  uint32_t size() const { return entries_.size(); }

  Value at_rank(uint32_t rank) {
    // A few selections are cheaper than a sort, but many are not.
    constexpr int max_selections = 8;
    if (++selections_ > max_selections) sort();
    const auto nth = entries_.begin() + (descending_ ? size() - 1 - rank : rank);
    if (!is_sorted_) std::nth_element(entries_.begin(), nth, entries_.end(), ByKey{context_});
    return values_.value_at(nth->row);
  }

  // Of values that are equally frequent, the first in order.
  Value most_frequent() {
    sort();
    if (descending_) std::reverse(entries_.begin(), entries_.end());
    size_t best = 0;
    size_t best_count = 0;
    for (size_t begin = 0, end = 0; begin < entries_.size(); begin = end) {
      while (end < entries_.size() && entries_[end].key == entries_[begin].key) ++end;
      if (end - begin > best_count) {
        best = begin;
        best_count = end - begin;
      }
    }
    return values_.value_at(entries_[best].row);
  }

 private:
  struct Entry {
    int64_t key;
    uint32_t row;
  };

  struct ByKey {
    const FunctionContext& context;

    bool operator()(const Entry& a, const Entry& b) const {
      check_cancellation(context);
      return a.key < b.key;
    }
  };

  void sort() {
    if (!std::exchange(is_sorted_, true)) {
      std::sort(entries_.begin(), entries_.end(), ByKey{context_});
    }
  }

  // Sorts, and numbers the distinct keys.
  void rank_wide_keys(const Vector& keys) {
    const auto less = [&](const Entry& a, const Entry& b) {
      check_cancellation(context_);
      return keys.layout() == Layout::String ? keys.at<StringRef>(a.row) < keys.at<StringRef>(b.row)
                                             : keys.at<Int128>(a.row) < keys.at<Int128>(b.row);
    };
    for (uint32_t row = 0; row < keys.size(); ++row) entries_.push_back({0, row});
    std::sort(entries_.begin(), entries_.end(), less);
    for (size_t i = 1; i < entries_.size(); ++i) {
      entries_[i].key = entries_[i - 1].key + (less(entries_[i - 1], entries_[i]) ? 1 : 0);
    }
    is_sorted_ = true;
  }

  const Vector& values_;
  bool descending_;
  const FunctionContext& context_;
  std::vector<Entry> entries_;
  bool is_sorted_ = false;
  int selections_ = 0;
};

// The same for floats, integers and times, which need no row numbers and so are much faster.
class RankedNumbers {
 public:
  static bool suits(Type type) {
    return type.is(TypeId::Float8) || type.is_integer() || type.is_timestamp() ||
           type.is(TypeId::Date);
  }

  RankedNumbers(const Vector& values, bool descending)
      : type_(values.type()), keys_(order_keys_of(values)), descending_(descending) {}

  uint32_t size() const { return keys_.size(); }

  Value at_rank(uint32_t rank) {
    const int64_t key = keys_.at_rank(descending_ ? size() - 1 - rank : rank);
    return type_.is(TypeId::Float8) ? Value::float8(float_of_order_key(key))
                                    : Value::of_integer(type_, key);
  }

 private:
  static PodArray<int64_t> order_keys_of(const Vector& values) {
    PodArray<int64_t> keys(nullptr, values.size());
    if (values.type().is(TypeId::Float8)) {
      std::ranges::transform(std::span(values.values<double>(), keys.size()), keys.begin(),
                             [](double value) { return float_order_key(value); });
    } else {
      dispatch_integer(values.layout(), [&]<typename T>(T) {
        std::copy_n(values.values<T>(), keys.size(), keys.begin());
      });
    }
    return keys;
  }

  Type type_;
  RankedIntegers keys_;
  bool descending_;
};

using LocatePercentile = PercentilePlace (*)(double fraction, uint64_t count);

// `values` has `size` and `at_rank`. The first of the `fractions` is one, or an array of them.
template <typename Values>
void set_percentiles(LocatePercentile locate, const Vector& fractions, Values& values,
                     VectorBuilder& out, uint32_t row) {
  if (fractions.is_null(0)) return out.set_null(row);
  const auto percentile = [&](double fraction) {
    const auto [rank, weight] = locate(checked_fraction(fraction), values.size());
    Value low = values.at_rank(rank);
    if (weight == 0) return low;
    return interpolate_percentile(low, values.at_rank(rank + 1), weight);
  };
  if (!fractions.type().is_array) return out.set_value(row, percentile(fractions.at<double>(0)));
  const ArrayReader list(fractions, 0);
  ArrayWriter writer(out.type().element());
  for (uint32_t i = 0; i < list.size(); ++i) {
    if (list.is_null(i)) {
      writer.add_null();
    } else {
      writer.add(percentile(list.at<double>(i)));
    }
  }
  out.set_string(row, writer.finish(list.lower_bound()));
}

void set_collected_percentiles(LocatePercentile locate, bool descending,
                               std::span<const Vector> columns, VectorBuilder& out, uint32_t row,
                               const FunctionContext& context) {
  if (RankedNumbers::suits(columns[1].type())) {
    check_cancellation(context);
    RankedNumbers numbers(columns[1], descending);
    return set_percentiles(locate, columns[0], numbers, out, row);
  }
  RankedValues values(columns[1], descending, context);
  set_percentiles(locate, columns[0], values, out, row);
}

// Keeps the values at the ranks that the percentiles lie between.
class PercentileReader final : public SortedValueReader {
 public:
  PercentileReader(LocatePercentile locate, const Value& fractions, uint64_t count)
      : locate_(locate), fractions_(Vector::constant(fractions, 1)), count_(count) {
    if (fractions.is_null()) return;
    if (!fractions.type().is_array) {
      want(fractions.as<double>());
      return;
    }
    const ArrayReader list(fractions_, 0);
    for (uint32_t i = 0; i < list.size(); ++i) {
      if (!list.is_null(i)) want(list.at<double>(i));
    }
  }

  void add(const Vector& values, uint32_t begin, uint32_t end, Rows /*run_starts*/) override {
    const uint64_t first = std::exchange(next_rank_, next_rank_ + (end - begin));
    for (auto it = wanted_.lower_bound(first); it != wanted_.end() && it->first < next_rank_;
         ++it) {
      it->second = values.value_at(begin + (it->first - first));
    }
  }
  void set_result(VectorBuilder& out, uint32_t row) const override {
    set_percentiles(locate_, fractions_, *this, out, row);
  }

  uint64_t size() const { return count_; }
  const Value& at_rank(uint64_t rank) const { return wanted_.at(rank); }

 private:
  void want(double fraction) {
    const auto [rank, weight] = locate_(checked_fraction(fraction), count_);
    wanted_.try_emplace(rank);
    if (weight != 0) wanted_.try_emplace(rank + 1);
  }

  LocatePercentile locate_;
  Vector fractions_;
  uint64_t count_;
  uint64_t next_rank_ = 0;
  std::map<uint64_t, Value> wanted_;
};

// Keeps a value of the first of the longest runs.
class ModeReader final : public SortedValueReader {
 public:
  void add(const Vector& values, uint32_t begin, uint32_t end, Rows run_starts) override {
    uint32_t best_row = null_row;
    const auto extend_run = [&](uint32_t run_end) {
      run_length_ += run_end - begin;
      if (run_length_ > best_length_) {
        best_length_ = run_length_;
        best_row = begin;
      }
      begin = run_end;
    };
    for (const uint32_t start : run_starts) {
      extend_run(start);
      run_length_ = 0;
    }
    extend_run(end);
    if (best_row != null_row) best_ = values.value_at(best_row);
  }
  void set_result(VectorBuilder& out, uint32_t row) const override { out.set_value(row, best_); }

 private:
  uint64_t run_length_ = 0;
  uint64_t best_length_ = 0;
  Value best_;
};

void set_mode(bool descending, std::span<const Vector> columns, VectorBuilder& out, uint32_t row,
              const FunctionContext& context) {
  out.set_value(row, RankedValues(columns[0], descending, context).most_frequent());
}

void require_ordering(const BoundCall& call) {
  if (const Type type = call.args.back()->type; !type.is_orderable()) {
    throw SqlError(SqlState::UndefinedFunction,
                   "could not identify an ordering operator for type {}", type.sql_name());
  }
}

class Percentile : public OrderedSetAggregate {
 public:
  Percentile(std::string name, const BoundCall& call, bool descending, LocatePercentile locate)
      : OrderedSetAggregate(std::move(name), call, descending,
                            std::bind_front(set_collected_percentiles, locate, descending),
                            [locate](const Value& fractions, uint64_t count) {
                              return std::make_unique<PercentileReader>(locate, fractions, count);
                            }) {}
};

// percentile_cont, as an ordinary aggregate.
class Quantile final : public Percentile {
 public:
  Quantile(std::string name, const BoundCall& call)
      : Percentile(std::move(name), call, false, continuous_percentile) {}

  bool is_quantile() const override { return true; }
};

void add_percentile(FunctionRegistry& registry, std::string_view name, LocatePercentile locate,
                    ParamType input, ParamType list) {
  const auto bind = [locate](const std::string& as, BoundCall& call, bool descending) {
    require_ordering(call);
    return std::make_shared<Percentile>(as, call, descending, locate);
  };
  const Type fraction = TypeId::Float8;
  registry.add_ordered_set_aggregate(name, {{{fraction, input}, input}, bind});
  registry.add_ordered_set_aggregate(name, {{{fraction.array_of(), input}, list}, bind});
}

AggregateFunctionPtr bind_quantile(const std::string& name, BoundCall& call) {
  if (call.args.size() == 1) call.args.push_back(make_constant(Value::float8(0.5)));
  put_fraction_first(call);
  return std::make_shared<Quantile>(name, call);
}

AggregateFunctionPtr bind_mode(const std::string& name, BoundCall& call, bool descending) {
  require_ordering(call);
  return std::make_shared<OrderedSetAggregate>(
      name, call, descending, std::bind_front(set_mode, descending),
      [](const Value&, uint64_t) { return std::make_unique<ModeReader>(); });
}

}  // namespace

void register_ordered_sets(FunctionRegistry& registry) {
  for (const Type type : {Type(TypeId::Float8), Type(TypeId::Interval), Type(TypeId::IntervalNs)}) {
    add_percentile(registry, "percentile_cont", continuous_percentile, type, type.array_of());
    registry.add_aggregate("median", {{{type}, type}, bind_quantile});
    registry.add_aggregate("quantile_cont", {{{type, TypeId::Float8}, type}, bind_quantile});
  }
  add_percentile(registry, "percentile_disc", discrete_percentile, Pseudo::AnyElement,
                 Pseudo::AnyArray);
  registry.add_ordered_set_aggregate("mode",
                                     {{{Pseudo::AnyElement}, Pseudo::AnyElement}, bind_mode});
}

}  // namespace asofdb
