#include "executor/temporal/range_shape.h"

#include <algorithm>

#include "common/vector/vector_builder.h"
#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/simplify/expr_traits.h"
#include "planner/simplify/order_preserving.h"

namespace asofdb {
namespace {

// The operand, but its type's greatest or least value where it fails.
ExprPtr extreme_on_failure(const ExprPtr& operand, bool is_greatest) {
  if (!may_raise(*operand)) return operand;
  const ExprPtr has_failed = make_is_null(make_or_null(make_is_null(operand)));
  return make_coalesce(
      {make_or_null(operand),
       make_case({has_failed, make_constant(extreme_value(operand->type, is_greatest).value()),
                  make_constant(Value::null(operand->type))})});
}

// Right rows that are kept when unmatched could not be filtered beforehand.
ExprList right_only_conjuncts(const TimeJoin& node) {
  const ColumnSet right = output_set(node.right());
  ExprList found;
  for (const ExprPtr& conjunct : node.extra_conjuncts) {
    if (is_harmless(*conjunct) && right.contains_all(columns_of(*conjunct))) {
      found.push_back(conjunct);
    }
  }
  return found;
}

}  // namespace

std::optional<OrdinalRange> infinities_of(Type type) {
  if (!type.is_timestamp() && !type.is(TypeId::Date)) return std::nullopt;
  return OrdinalRange{to_ordinal(extreme_value(type, false).value()),
                      to_ordinal(extreme_value(type, true).value())};
}

RangeShape::RangeShape(const TimeJoin& node, const TimeRange& range, ExprList left_payload,
                       ExprList right_payload)
    : left{.is_left = true, .payload = std::move(left_payload)},
      right{.payload = std::move(right_payload)},
      bounds_(range.bounds) {
  for (TimeBound& bound : bounds_) {
    bound.left = extreme_on_failure(bound.left, bound.is_upper);
    // A window join's right time is already NULL where it fails.
    if (!node.as<WindowJoin>()) bound.right = extreme_on_failure(bound.right, !bound.is_upper);
    const auto known = std::ranges::find_if(
        left.payload, [&](const ExprPtr& each) { return same_expr(*each, *bound.left); });
    operand_positions_.push_back(known - left.payload.begin());
    if (known == left.payload.end()) left.payload.push_back(bound.left);
  }
  has_ends_ = !same_expr(*bounds_.front().right, *bounds_.back().right);
  if (!has_ends_ && bounds_.front().is_upper) leading_bound_ = bounds_.size() - 1;
  left.time = leading_bound().left;
  right.time = bounds_.front().right;
  for (const TimeJoinKey& key : node.keys) {
    left.keys.push_back(key.left);
    right.keys.push_back(key.right);
  }
  if (!node.left_conjuncts.empty()) left.guard = make_and(node.left_conjuncts);
  ExprList right_guards = right_only_conjuncts(node);
  if (has_ends_) {
    right_guards.push_back(make_is_not_null(bounds_.back().right));
    right.payload.push_back(bounds_.back().right);
  }
  if (!right_guards.empty()) right.guard = make_and(std::move(right_guards));
}

Vector RangeShape::end_ordinals(const Vector& ends) const {
  VectorBuilder column(TypeId::Int8, ends.size());
  const std::span ordinals(column.values<Ordinal>(), ends.size());
  to_ordinals(ends, ordinals.data());
  for (Ordinal& end : ordinals) end = oriented(end, bounds_.back().is_upper);
  return column.finish();
}

void RangeShape::fill_run(std::span<const KeyId> keys, Batch payload, LeftRun& run) const {
  run.payload = std::move(payload);
  run.keys.clear();
  run.keys.append(keys);
  for (auto* limits : {&run.first_times, &run.last_times, &run.end_limits}) limits->clear();
  for (size_t bound = 0; bound < bounds_.size(); ++bound) narrow(bound, run);
}

// A lower bound is worked out as an upper one, on ordinals that are turned.
void RangeShape::narrow(size_t index, LeftRun& run) const {
  const TimeBound& bound = bounds_[index];
  const uint32_t size = run.size();
  const Vector& operand = run.payload.columns[operand_positions_[index]];
  const PodArray<Ordinal> values(nullptr, size);
  to_ordinals(operand, values.data());
  const bool bounds_end = has_ends_ && index == 1;
  PodArray<Ordinal>& limits =
      bounds_end ? run.end_limits : (bound.is_upper ? run.last_times : run.first_times);
  const bool is_upper = bound.is_upper;
  const bool is_stored_upper = is_upper || bounds_end;
  limits.resize(size, oriented(latest_ordinal, is_stored_upper));

  const std::optional<OrdinalRange> infinities = infinities_of(operand.type());
  const Int128 strictness = bound.is_strict ? 1 : 0;
  const Int128 shift = (is_upper ? bound.offset : -Int128{bound.offset}) - strictness;
  KeyId* keys = run.keys.data();
  Ordinal* stored = limits.data();
  for (uint32_t row = 0; row < size; ++row) {
    const Ordinal value = oriented(values[row], is_upper);
    Int128 limit = value + shift;
    if (infinities) {
      const bool is_finite = value > infinities->first && value < infinities->last;
      limit = is_finite ? std::clamp<Int128>(limit, infinities->first, infinities->last - 1)
                        : value - strictness;
    }
    if (limit < earliest_ordinal) keys[row] = unmatched_left_key;
    const Int128 known = oriented(stored[row], is_stored_upper);
    stored[row] = oriented(static_cast<Ordinal>(std::min(limit, known)), is_stored_upper);
  }
  for (uint32_t row = 0; operand.may_have_nulls() && row < size; ++row) {
    if (operand.is_null(row)) keys[row] = unmatched_left_key;
  }
}

}  // namespace asofdb
