#include <algorithm>
#include <cmath>

#include "common/types/comparable.h"
#include "common/types/datetime/arithmetic.h"
#include "common/types/nested/array.h"
#include "common/vector/layout_dispatch.h"
#include "functions/aggregates/aggregate_groups.h"
#include "functions/aggregates/collecting_aggregate.h"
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

using Percentile = Value (*)(RankedValues& values, double fraction);

Value discrete_percentile(RankedValues& values, double fraction) {
  return values.at_rank(std::max(std::ceil(fraction * values.size()), 1.0) - 1);
}

Value continuous_percentile(RankedValues& values, double fraction) {
  const double position = fraction * (values.size() - 1);
  const double weight = position - std::floor(position);
  Value low = values.at_rank(std::floor(position));
  if (weight == 0) return low;
  const Value high = values.at_rank(std::ceil(position));
  if (low.type().is(TypeId::Float8)) {
    return Value::float8(low.as<double>() + weight * (high.as<double>() - low.as<double>()));
  }
  const auto start = low.as<Interval>();
  return Value::of(TypeId::Interval, start + (high.as<Interval>() - start) * weight);
}

double checked_fraction(double fraction) {
  if (fraction >= 0 && fraction <= 1) return fraction;
  throw SqlError(SqlState::NumericValueOutOfRange, "percentile value {:g} is not between 0 and 1",
                 fraction);
}

void set_percentiles(Percentile percentile, bool descending, std::span<const Vector> columns,
                     VectorBuilder& out, uint32_t row, const FunctionContext& context) {
  const Vector& fractions = columns[0];
  if (fractions.is_null(0)) return out.set_null(row);
  RankedValues values(columns[1], descending, context);
  if (!fractions.type().is_array) {
    return out.set_value(row, percentile(values, checked_fraction(fractions.at<double>(0))));
  }
  const ArrayReader list(fractions, 0);
  ArrayWriter writer(out.type().element());
  for (uint32_t i = 0; i < list.size(); ++i) {
    if (list.is_null(i)) {
      writer.add_null();
    } else {
      writer.add(percentile(values, checked_fraction(list.at<double>(i))));
    }
  }
  out.set_string(row, writer.finish(list.lower_bound()));
}

void set_mode(bool descending, std::span<const Vector> columns, VectorBuilder& out, uint32_t row,
              const FunctionContext& context) {
  out.set_value(row, RankedValues(columns[0], descending, context).most_frequent());
}

AggregateFunctionPtr make_ordered_set(const std::string& name, const BoundCall& call,
                                      CollectingAggregate::Finish finish) {
  if (const Type type = call.args.back()->type; !type.is_orderable()) {
    throw SqlError(SqlState::UndefinedFunction,
                   "could not identify an ordering operator for type {}", type.sql_name());
  }
  const CollectingAggregate::Options options{
      .direct_args = call.args.size() - 1, .skips_nulls = true, .is_order_sensitive = false};
  return std::make_shared<CollectingAggregate>(name, call, options, std::move(finish));
}

void add_percentile(FunctionRegistry& registry, std::string_view name, Percentile percentile,
                    ParamType input, ParamType list) {
  const auto bind = [percentile](const std::string& as, BoundCall& call, bool descending) {
    return make_ordered_set(as, call, std::bind_front(set_percentiles, percentile, descending));
  };
  const Type fraction = TypeId::Float8;
  registry.add_ordered_set_aggregate(name, {{{fraction, input}, input}, bind});
  registry.add_ordered_set_aggregate(name, {{{fraction.array_of(), input}, list}, bind});
}

}  // namespace

void register_ordered_sets(FunctionRegistry& registry) {
  for (const Type type : {Type(TypeId::Float8), Type(TypeId::Interval)}) {
    add_percentile(registry, "percentile_cont", continuous_percentile, type, type.array_of());
  }
  add_percentile(registry, "percentile_disc", discrete_percentile, Pseudo::AnyElement,
                 Pseudo::AnyArray);
  registry.add_ordered_set_aggregate(
      "mode", {{{Pseudo::AnyElement}, Pseudo::AnyElement},
               [](const std::string& name, BoundCall& call, bool descending) {
                 return make_ordered_set(name, call, std::bind_front(set_mode, descending));
               }});
}

}  // namespace asofdb
