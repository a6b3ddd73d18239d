#include "executor/operators/window/range_bound.h"

#include <cmath>

#include "common/types/comparable.h"
#include "common/types/datetime/arithmetic.h"
#include "common/types/datetime/time_zone.h"
#include "common/types/numeric/numeric.h"
#include "common/vector/vector_builder.h"
#include "executor/rows/integer_range.h"
#include "functions/expr/evaluator.h"
#include "functions/expr/expr_analysis.h"
#include "functions/resolve.h"

namespace asofdb {
namespace {

// The key and the bound's value, as expressions that can be compared.
struct BoundExprs {
  ExprPtr searched;
  ExprPtr target;
  bool is_offset_valid;
};

// A function of one argument that cannot fail. `fill` writes the values of all the rows.
ExprPtr make_shift(ExprPtr key, Type result,
                   std::function<void(const Vector&, VectorBuilder&)> fill) {
  auto function = std::make_shared<ScalarFunction>("range_bound");
  function->can_fail = false;
  function->kernel = [fill = std::move(fill)](const ScalarCall& call) {
    VectorBuilder shifted(call.result, call.size);
    fill(call.args[0], shifted);
    shifted.add_nulls_of(call.args[0]);
    return shifted.finish();
  };
  return make_call(std::move(function), result, {std::move(key)});
}

// In 128 bits, since a bound beyond the key's type is no error, and a time does not wrap around.
BoundExprs integer_bound(const ExprPtr& key, int64_t offset, bool adds) {
  const Int128 shift = adds ? Int128{offset} : -Int128{offset};
  const auto fill = [shift](const Vector& keys, VectorBuilder& shifted) {
    dispatch_word_integer(keys.layout(), [&]<typename T>(T) {
      for (uint32_t row = 0; row < keys.size(); ++row) shifted.set(row, keys.at<T>(row) + shift);
    });
  };
  return {key, make_shift(key, Type::fixed_numeric(max_numeric_digits, 0), fill), offset >= 0};
}

// An infinite offset from the opposite infinity reaches every number.
BoundExprs float_bound(const ExprPtr& key, double offset, bool adds, bool is_lower) {
  const auto fill = [=](const Vector& keys, VectorBuilder& shifted) {
    for (uint32_t row = 0; row < keys.size(); ++row) {
      const double value = keys.at<double>(row);
      const double sum = adds ? value + offset : value - offset;
      shifted.set(row,
                  std::isnan(sum) && !std::isnan(value) ? (is_lower ? -1 : 1) * HUGE_VAL : sum);
    }
  };
  return {key, make_shift(key, TypeId::Float8, fill), offset >= 0};
}

// The same for a numeric and an infinite offset.
BoundExprs infinite_numeric_bound(const ExprPtr& key, const Numeric& offset, bool adds,
                                  bool is_lower) {
  const auto fill = [is_lower, shift = adds ? offset : -offset](const Vector& keys,
                                                                VectorBuilder& shifted) {
    for (uint32_t row = 0; row < keys.size(); ++row) {
      if (keys.is_null(row)) continue;
      const Numeric value = numeric_at(keys, row);
      const Numeric sum = value + shift;
      set_numeric(shifted, row,
                  sum.is_nan() && !value.is_nan() ? Numeric::infinity(is_lower) : sum);
    }
  };
  return {key, make_shift(key, TypeId::Numeric, fill), offset.sign() > 0};
}

// A frame may well reach beyond the few centuries that nanoseconds cover.
BoundExprs nano_timestamp_bound(const ExprPtr& key, Interval offset, bool adds,
                                const Settings& settings) {
  const auto shift = adds ? add_interval_saturating<Nanos> : subtract_interval_saturating<Nanos>;
  const TimeZonePtr zone = key->type.is_timestamptz() ? settings.time_zone : nullptr;
  const auto fill = [=](const Vector& keys, VectorBuilder& shifted) {
    for (uint32_t row = 0; row < keys.size(); ++row) {
      shifted.set(row, shift(keys.at<int64_t>(row), offset, zone.get()));
    }
  };
  return {key, make_shift(key, key->type, fill), interval_span<Nanos>(offset) >= 0};
}

// The offset in microseconds that takes in the same rows, for a key that has no finer ticks.
Value offset_in_micros(Interval nanos, bool rounds_up) {
  Interval micros = interval_floored_to_micros<Nanos>(nanos);
  const bool is_valid = interval_span<Nanos>(nanos) >= 0;
  if (rounds_up && is_valid && Nanos::rest_of(nanos.ticks) != 0) ++micros.ticks;
  return Value::of(TypeId::Interval, micros);
}

BoundExprs operator_bound(const ExprPtr& key, const Value& offset, bool adds,
                          const ResolveContext& context) {
  const ExprPtr amount = make_constant(offset);
  const ExprPtr target = resolve_operator(adds ? "+" : "-", {key, amount}, context);
  const ExprPtr compared = resolve_comparison(CompareOp::Less, key, target, context);
  const auto holds = [&](CompareOp op, const char* text) {
    const ExprPtr literal = make_constant(Value::of_bytes(TypeId::Unknown, text));
    return evaluate_constant(resolve_comparison(op, amount, literal, context),
                             context.function_context)
        .is_true();
  };
  const bool is_nan = offset.type().is(TypeId::Numeric) && holds(CompareOp::Equal, "NaN");
  return {compared->args[0], compared->args[1], !is_nan && !holds(CompareOp::Less, "0")};
}

BoundExprs bound_exprs(const ExprPtr& key, const Value& offset, bool adds, bool is_lower,
                       const FunctionContext& functions) {
  const ResolveContext context{builtin_functions(), functions, {}};
  if (offset.type().has_nanoseconds() && !key->type.has_nanoseconds()) {
    const Value micros = offset_in_micros(offset.as<Interval>(), adds == is_lower);
    return bound_exprs(key, micros, adds, is_lower, functions);
  }
  if (key->type.is_timestamp() && key->type.has_nanoseconds()) {
    return nano_timestamp_bound(key, offset.as<Interval>(), adds, functions.settings);
  }
  if (key->type.is_integer()) return integer_bound(key, offset.as<int64_t>(), adds);
  if (key->type.is(TypeId::Time)) return integer_bound(key, offset.as<Interval>().ticks, adds);
  if (key->type.is(TypeId::Numeric) && numeric_of(offset).is_infinite()) {
    return infinite_numeric_bound(coerce(key, TypeId::Numeric, Coercion::Implicit, context),
                                  numeric_of(offset), adds, is_lower);
  }
  if (!key->type.is_float()) return operator_bound(key, offset, adds, context);
  return float_bound(coerce(key, TypeId::Float8, Coercion::Implicit, context), offset.as<double>(),
                     adds, is_lower);
}

// The first place in [begin, end) that is not `is_before`, found quickly if it is just past `hint`.
template <typename IsBefore>
uint32_t gallop(uint32_t begin, uint32_t end, uint32_t hint, IsBefore is_before) {
  if (hint > begin && is_before(hint - 1)) begin = hint;
  for (size_t step = 1; step <= end - begin; step *= 2) {
    if (!is_before(begin + step - 1)) {
      end = begin + step - 1;
      break;
    }
    begin += step;
  }
  while (begin < end) {
    const uint32_t middle = begin + (end - begin) / 2;
    if (is_before(middle)) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

}  // namespace

RangeBound::RangeBound(const SortKey& key, const Value& offset, bool is_preceding, bool is_start,
                       InputColumns& columns, const FunctionContext& functions)
    : functions_(functions),
      descending_(key.descending),
      nulls_first_(key.nulls_first),
      is_start_(is_start),
      key_position_(columns.add(key.expr)) {
  const ExprPtr column = make_column(0, key.expr->type);
  const BoundExprs exprs = bound_exprs(column, offset, is_preceding == key.descending,
                                       is_start != key.descending, functions);
  is_offset_valid_ = exprs.is_offset_valid;
  target_ = exprs.target;
  searched_position_ = columns.add_comparable(replace_parts(
      exprs.searched, [&](const ExprPtr& part) { return part == column ? key.expr : nullptr; }));
}

Vector RangeBound::targets_of(const SortedBatch& rows, uint32_t first, uint32_t count) const {
  const ColumnId input[] = {0};
  Evaluator evaluator({target_}, input, functions_);
  const Batch keys = rows.read(Positions{key_position_}, first, count);
  return to_comparable(evaluator.evaluate(keys)[0].flattened());
}

void RangeBound::search(const SortedBatch& rows, const Vector& targets, const uint32_t* begins,
                        const uint32_t* ends, uint32_t* bounds) const {
  const Vector& keys = rows.stored.batch.columns[searched_position_];
  const uint32_t* order = rows.order.data();
  const auto search_all = [&]<typename Key>(Key, auto target_at) {
    uint32_t hint = 0;
    for (uint32_t i = 0; i < targets.size(); ++i) {
      if (targets.is_null(i)) continue;
      if (!is_offset_valid_) {
        throw SqlError(SqlState::InvalidPrecedingOrFollowingSize,
                       "invalid preceding or following size in window function");
      }
      const auto target = target_at(i);
      const auto is_before = [&](uint32_t place) {
        if (keys.is_null(order[place])) return nulls_first_;
        const Key& key = keys.at<Key>(order[place]);
        return key == target ? !is_start_ : (key < target) != descending_;
      };
      hint = bounds[i] = gallop(begins[i], ends[i], hint, is_before);
    }
  };
  if (keys.layout() == Layout::String) {
    return search_all(StringRef{}, [&](uint32_t i) { return targets.at<StringRef>(i); });
  }
  const bool is_wide = targets.layout() == Layout::I128;
  const auto target_at = [&](uint32_t i) -> Int128 {
    return is_wide ? targets.at<Int128>(i) : targets.at<int64_t>(i);
  };
  dispatch_integer(keys.layout(), [&](auto key) { search_all(key, target_at); });
}

// The frame of a row whose key is NULL is its peers.
void RangeBound::set_for_null_targets(const Vector& targets, const PlaceContext& places,
                                      uint32_t* bounds) const {
  for (uint32_t i = 0; targets.may_have_nulls() && i < places.count; ++i) {
    if (targets.is_null(i)) bounds[i] = is_start_ ? places.peers_begin(i) : places.peers_end(i);
  }
}

void RangeBound::find(const SortedBatch& rows, const PlaceContext& places, uint32_t* bounds) const {
  const Vector targets = targets_of(rows, places.first, places.count);
  search(rows, targets, places.partition_begin.data(), places.partition_end.data(), bounds);
  set_for_null_targets(targets, places, bounds);
}

}  // namespace asofdb
