#include "executor/ordered/ranking.h"

#include <bit>
#include <limits>

#include "common/types/comparable.h"
#include "common/vector/layout_dispatch.h"
#include "storage/index/key_shape.h"

namespace asofdb {
namespace {

Int128 ordinal_of_value(const Value& value) {
  if (has_spans(value.type())) return comparable_integer(value);
  const Value comparable = to_comparable(value);
  const Layout layout = comparable.type().layout();
  if (layout == Layout::String) return key_ordinal(StringRef(comparable.bytes()));
  return layout == Layout::I128 ? key_ordinal(comparable.as_integer()) : comparable.as_integer();
}

// The reverse of to_comparable.
template <typename Float, typename Integer>
Value float_with_ordinal(Type type, Int128 ordinal) {
  const auto size = std::bit_cast<Float>(static_cast<Integer>(ordinal < 0 ? -ordinal : ordinal));
  return Value::of(type, ordinal < 0 ? -size : size);
}

}  // namespace

Ranking::Ranking(Type type, bool descending, bool nulls_first)
    : type_(type), descending_(descending), nulls_first_(nulls_first), is_exact_(has_spans(type)) {}

Rank Ranking::of(const Value& value) const {
  return value.is_null() ? of_null() : mirrored(ordinal_of_value(value));
}

void Ranking::write_ranks(const Vector& values, Rank* ranks) const {
  const Vector keys = to_comparable(values).flattened();
  const uint32_t count = keys.size();
  dispatch_comparable(keys.layout(), [&]<typename T>(T) {
    const T* slots = keys.values<T>();
    for (uint32_t row = 0; row < count; ++row) ranks[row] = mirrored(key_ordinal(slots[row]));
  });
  for (uint32_t row = 0; keys.may_have_nulls() && row < count; ++row) {
    if (keys.is_null(row)) ranks[row] = of_null();
  }
}

RankRange Ranking::between(Int128 least, Int128 greatest) const {
  return descending_ ? RankRange{-greatest, -least} : RankRange{least, greatest};
}

RankRange Ranking::passing(Rank bound, bool is_upper, bool is_strict) const {
  const int inward = is_strict && is_exact_ ? 1 : 0;
  return is_upper == descending_ ? RankRange{bound + inward, ranks_of_values.last}
                                 : RankRange{ranks_of_values.first, bound - inward};
}

RankRange Ranking::passing(const ColumnFilter& filter) const {
  if (filter.kind == ColumnFilter::Kind::IsNull) return {of_null(), of_null()};
  if (filter.kind == ColumnFilter::Kind::In) {
    if (filter.values.empty()) return no_ranks;
    return between(ordinal_of_value(filter.values.front()), ordinal_of_value(filter.values.back()));
  }
  RankRange range = ranks_of_values;
  if (filter.lower) range = passing(of(filter.lower->value), false, !filter.lower->inclusive);
  if (!filter.upper) return range;
  return range.within(passing(of(filter.upper->value), true, !filter.upper->inclusive));
}

RankRange Ranking::of_rows(const ColumnStats& stats, uint64_t row_count, RankRange wanted) const {
  RankRange found = no_ranks;
  const auto add = [&](RankRange some) {
    some = some.within(wanted);
    if (!some.empty()) found = {std::min(found.first, some.first), std::max(found.last, some.last)};
  };
  if (stats.null_count > 0) add({of_null(), of_null()});
  if (stats.null_count == row_count) return found;
  if (stats.min.is_null()) {
    add(ranks_of_values);
  } else if (stats.spans.empty()) {
    add(between(ordinal_of_value(stats.min), ordinal_of_value(stats.max)));
  }
  for (const ComparableSpan span : stats.spans) add(between(span.low, span.high));
  return found;
}

std::optional<Value> Ranking::value_of(Rank rank) const {
  const Int128 ordinal = mirrored(rank);
  if (!is_exact_) return std::nullopt;
  std::optional<Value> value;
  if (type_.layout() == Layout::F64) value = float_with_ordinal<double, int64_t>(type_, ordinal);
  if (type_.layout() == Layout::F32) value = float_with_ordinal<float, int32_t>(type_, ordinal);
  if (is_own_comparable(type_)) value = Value::of_integer(type_, ordinal);
  return value && comparable_integer(*value) == ordinal ? value : std::nullopt;
}

std::shared_ptr<const ColumnFilter> Ranking::up_to(Rank last, bool has_nulls) const {
  ColumnFilter filter;
  if (last == all_ranks.first) {
    filter.kind = ColumnFilter::Kind::IsNull;
  } else if (const auto value = value_of(last); value && !(has_nulls && nulls_first_)) {
    (descending_ ? filter.lower : filter.upper) = ColumnFilter::Bound{*value};
  } else {
    return nullptr;
  }
  return std::make_shared<const ColumnFilter>(std::move(filter));
}

}  // namespace asofdb
