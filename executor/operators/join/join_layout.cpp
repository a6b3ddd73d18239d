#include "executor/operators/join/join_layout.h"

#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

// Sorts conjuncts into the parts of a JoinMatch.
class MatchBuilder {
 public:
  struct Key {
    ExprPtr probe;
    ExprPtr build;
    bool matches_nulls = false;
  };

  MatchBuilder(const ColumnSet& left, const ColumnSet& right) : left_(left), right_(right) {}

  const std::vector<Key>& keys() const { return keys_; }

  void add(const ExprPtr& conjunct) {
    if (is_volatile(*conjunct)) return residual_.push_back(conjunct);
    if (add_if_key(*conjunct)) return;
    const ColumnSet columns = columns_of(*conjunct);
    const bool is_left_only = left_.contains_all(columns);
    if (is_left_only) left_only_.push_back(conjunct);
    if (right_.contains_all(columns)) right_only_.push_back(conjunct);
    (is_left_only && !can_fail(*conjunct) ? guards_ : residual_).push_back(conjunct);
  }
  // Makes the keys so far NULL where they fail, and returns how to find out whether that matters.
  FallibleKeys tolerate_key_errors(const ExprList& conjuncts, InputColumns& probe,
                                   InputColumns& build) {
    FallibleKeys fallible{conjuncts};
    ExprList probe_failures;
    ExprList build_failures;
    for (Key& key : keys_) {
      if (may_raise(*key.probe) || may_raise(*key.build)) {
        tolerate_errors(key.probe, probe_failures);
        tolerate_errors(key.build, build_failures);
      } else {
        fallible.probe.safe_keys.push_back(probe.add_comparable(key.probe));
        fallible.build.safe_keys.push_back(build.add_comparable(key.build));
      }
    }
    fallible.probe.has_failed = make_or(std::move(probe_failures));
    fallible.build.has_failed = make_or(std::move(build_failures));
    for (const ColumnId column : columns_of(*make_and(conjuncts))) {
      (left_.contains(column) ? probe : build).add(column);
    }
    return fallible;
  }
  void add_key(Key key) { keys_.push_back(std::move(key)); }
  void add_residual(ExprPtr conjunct) { residual_.push_back(std::move(conjunct)); }
  void add_guard(ExprPtr conjunct) { guards_.push_back(std::move(conjunct)); }

  JoinMatch place(InputColumns& probe, InputColumns& build) const {
    JoinMatch match;
    for (const Key& key : keys_) {
      match.probe_keys.push_back(probe.add_comparable(key.probe));
      match.build_keys.push_back(build.add_comparable(key.build));
      match.matches_nulls.push_back(key.matches_nulls);
      match.probe_key_exprs.push_back(key.probe);
    }
    if (!guards_.empty()) match.guard = probe.add(make_and(guards_));
    match.residual = residual_;
    const ColumnSet read = columns_of(*make_and(residual_));
    for (const ColumnId column : read.intersection(left_)) {
      match.residual_ids.push_back(column);
      match.residual_probe.push_back(probe.add(column));
    }
    for (const ColumnId column : read.intersection(right_)) {
      match.residual_ids.push_back(column);
      match.residual_build.push_back(build.add(column));
    }
    return match;
  }

 private:
  static void tolerate_errors(ExprPtr& key, ExprList& failures) {
    if (!may_raise(*key)) return;
    failures.push_back(make_is_null(make_or_null(make_is_null(key))));
    key = make_or_null(key);
  }

  static bool reads_only(const ExprPtr& expr, const ColumnSet& side) {
    const ColumnSet columns = columns_of(*expr);
    return !columns.empty() && side.contains_all(columns);
  }

  // A key is computed for all the rows of its side, so earlier conjuncts must still protect it.
  static ExprPtr guarded(const ExprList& conjuncts, const ExprPtr& key) {
    return conjuncts.empty() ? key : only_where(make_and(conjuncts), key);
  }

  bool add_if_key(const Expr& conjunct) {
    if (!conjunct.is(ExprKind::Compare)) return false;
    if (conjunct.op != CompareOp::Equal && conjunct.op != CompareOp::NotDistinct) return false;
    for (size_t side = 0; side < 2; ++side) {
      const ExprPtr& probe = conjunct.args[side];
      const ExprPtr& build = conjunct.args[1 - side];
      if (!reads_only(probe, left_) || !reads_only(build, right_)) continue;
      add_key({guarded(left_only_, probe), guarded(right_only_, build),
               conjunct.op == CompareOp::NotDistinct});
      return true;
    }
    return false;
  }

  const ColumnSet& left_;
  const ColumnSet& right_;
  std::vector<Key> keys_;
  ExprList guards_;
  ExprList residual_;
  ExprList left_only_;
  ExprList right_only_;
};

bool has_guarded_fallible_key(const Join& join, const MatchBuilder& condition) {
  return join.conjuncts.size() > 1 && !is_volatile_node(join) &&
         std::ranges::any_of(condition.keys(), [](const MatchBuilder::Key& key) {
           return may_raise(*key.probe) || may_raise(*key.build);
         });
}

// The conditions under which a mark is true, and then those under which it is otherwise NULL.
std::vector<MatchBuilder> mark_matches(const MatchBuilder& condition, const ExprPtr& test) {
  const ExprList parts = conjuncts_of(test);
  MatchBuilder is_true = condition;
  for (const ExprPtr& part : parts) is_true.add(part);
  MatchBuilder is_unknown = condition;
  is_unknown.add_residual(make_is_null(test));
  const auto test_keys = std::span(is_true.keys()).subspan(condition.keys().size());
  if (test_keys.size() != parts.size()) return {is_true, is_unknown};

  // Equalities are unknown only through a NULL, so only rows that have one need be paired.
  ExprList probe_nulls;
  ExprList build_nulls;
  for (const MatchBuilder::Key& key : test_keys) {
    probe_nulls.push_back(make_is_null(key.probe));
    build_nulls.push_back(make_is_null(key.build));
  }
  MatchBuilder by_build_null = is_unknown;
  const ExprPtr yes = make_bool(true);
  by_build_null.add_key(
      {yes, make_case({make_or(build_nulls), yes, make_constant(Value::null(TypeId::Bool))})});
  MatchBuilder by_probe_null = is_unknown;
  by_probe_null.add_guard(make_or(probe_nulls));
  return {is_true, by_build_null, by_probe_null};
}

}  // namespace

JoinLayout::JoinLayout(const Join& join, const ColumnSet& needed, QueryContext& query_context)
    : type(join.type), query(query_context), probe(query_context), build(query_context) {
  ASOFDB_CHECK(!join.is_dependent);
  const ColumnSet left = output_set(join.left());
  const ColumnSet right = output_set(join.right());
  for (const ColumnId column : needed.intersection(left)) {
    if (yields_only_build_rows()) break;
    probe_output.push_back(probe.add(column));
    output.push_back(column);
  }
  for (const ColumnId column : needed.intersection(right)) {
    if (yields_only_probe_rows()) break;
    build_output.push_back(build.add(column));
    output.push_back(column);
  }
  if (type == JoinType::Mark) output.push_back(join.mark);

  MatchBuilder condition(left, right);
  for (const ExprPtr& conjunct : join.conjuncts) condition.add(conjunct);
  if (has_guarded_fallible_key(join, condition)) {
    fallible_keys = condition.tolerate_key_errors(join.conjuncts, probe, build);
  }
  const bool has_test = type == JoinType::Mark && join.mark_test;
  for (const MatchBuilder& match :
       has_test ? mark_matches(condition, join.mark_test) : std::vector{condition}) {
    matches.push_back(match.place(probe, build));
  }
  if (!fallible_keys) return;
  fallible_keys->probe.ids = probe.ids();
  fallible_keys->build.ids = build.ids();
}

JoinLayout JoinLayout::marking(size_t match) const {
  JoinLayout marks = *this;
  marks.type = JoinType::Mark;
  marks.matches = {matches[match]};
  marks.probe_output = first_positions(probe.types().size());
  return marks;
}

uint32_t JoinLayout::add_probe_column(Type column_type) {
  probe.append(make_constant(Value::null(column_type)));
  if (fallible_keys) fallible_keys->probe.ids.push_back(no_column);
  return probe.types().size() - 1;
}

uint32_t JoinLayout::number_probe_rows() {
  return *probe_output.insert(probe_output.begin(), add_probe_column(TypeId::Int8));
}

}  // namespace asofdb
