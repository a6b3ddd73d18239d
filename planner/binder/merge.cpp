#include <algorithm>
#include <deque>

#include "planner/binder/expression/deferred.h"
#include "planner/binder/expression/expression.h"
#include "planner/binder/key_watches.h"
#include "planner/binder/modify.h"
#include "planner/binder/query/policies.h"
#include "planner/binder/query/query.h"

// MERGE is a Modify over the source's join with the target. A CASE picks each row's WHEN clause,
// and further ones pick that clause's action and values.
namespace asofdb {
namespace {

constexpr Clause merge_condition{"MERGE WHEN conditions"};

ExprPtr int_constant(int value) {
  return make_constant(Value::int4(value));
}

// CASE WHEN ... THEN ... END, with NULL where no branch is taken.
ExprPtr case_of(ExprList branches, Type type) {
  branches.push_back(make_constant(Value::null(type)));
  return branches.size() == 1 ? branches[0] : make_case(std::move(branches));
}

// A MERGE that can do nothing still reads its target.
Privilege privilege_for(const pg::MergeWhenClause& when) {
  switch (when.command_type()) {
    case pg::CMD_INSERT: return Privilege::Insert;
    case pg::CMD_UPDATE: return Privilege::Update;
    case pg::CMD_DELETE: return Privilege::Delete;
    default: return Privilege::Select;
  }
}

void refuse_unreachable_clauses(const NodeList& clauses) {
  bool is_settled[2] = {};
  for (const pg::Node& node : clauses) {
    const pg::MergeWhenClause& when = node.merge_when_clause();
    if (std::exchange(is_settled[when.matched()], !when.has_condition())) {
      throw SqlError(SqlState::SyntaxError,
                     "unreachable WHEN clause specified after unconditional WHEN clause");
    }
  }
}

class MergeBinder {
 public:
  MergeBinder(QueryScope& scope, const pg::MergeStmt& merge)
      : scope_(scope),
        binding_(scope.binding),
        merge_(merge),
        clause_column_(binding_.columns.add(TypeId::Int4, "when")) {}

  BoundQuery bind() {
    table_ = find_target(binding_, merge_.relation(),
                         privilege_for(merge_.merge_when_clauses(0).merge_when_clause()));
    values_.resize(table_->columns.size());
    auto modify = make_node<Modify>(join_source());
    for (int i = 0; i < merge_.merge_when_clauses_size(); ++i) {
      bind_clause(i, merge_.merge_when_clauses(i).merge_when_clause());
    }
    modify->action = ModifyAction::Merge;
    modify->table = table_;
    modify->row_address = address_;
    modify->may_repeat_rows = true;
    modify->row_action = case_of(actions_, TypeId::Int4);
    for (size_t i = 0; i < values_.size(); ++i) {
      modify->new_row.push_back(case_of(values_[i], table_->columns[i].type));
    }
    modify->input() =
        attach_deferred(binding_, with_chosen_clause(std::move(modify->input())), modify->new_row);
    add_written_row(binding_, *modify);
    watch_foreign_keys(binding_, *modify, changes_, row_of(*target_));
    return finish_modify(scope_, std::move(modify), *target_, {});
  }

 private:
  // The clauses for matched rows, or those for the others.
  struct Branches {
    std::deque<ExprPtr> conditions;
    ExprList clause_numbers;
  };

  PlanPtr join_source() {
    FromItem target = scan_as_named(scope_, table_, merge_.relation());
    target_ = target.range;
    address_ = add_row_address(binding_, *target_);
    guard_scan(binding_, target);
    is_matched_ = make_is_not_null(binding_.columns.ref(address_));
    FromItem source = bind_from_item(scope_, merge_.source_relation());
    check_distinct_aliases(target.names, source.names);
    source_names_ = std::move(source.names);
    scope_.names = source_names_;
    scope_.names.push_back({target_});
    const bool inserts = std::ranges::any_of(merge_.merge_when_clauses(), [](const pg::Node& node) {
      return node.merge_when_clause().command_type() == pg::CMD_INSERT;
    });
    const Override in_condition(scope_.clause, clause::join_condition);
    const ExprList conjuncts = bind_conjuncts(scope_, merge_.join_condition(), "JOIN/ON");
    return join_on(binding_,
                   make_join(inserts ? JoinType::Left : JoinType::Inner, std::move(source.plan),
                             std::move(target.plan), {}),
                   conjuncts);
  }

  void bind_clause(int number, const pg::MergeWhenClause& when) {
    const Override visible(scope_.names, when.matched() ? scope_.names : source_names_);
    Branches& branches = when.matched() ? matched_ : unmatched_;
    branches.conditions.push_back(bind_when_condition(when, branches));
    const bool acts = when.command_type() != pg::CMD_NOTHING;
    branches.clause_numbers.push_back(acts ? int_constant(number)
                                           : make_constant(Value::null(TypeId::Int4)));
    binding_.use_columns(table_, privilege_for(when));
    if (!acts) {
      target_->is_read = true;
      return;
    }
    ExprPtr is_chosen =
        make_compare(CompareOp::Equal, binding_.columns.ref(clause_column_), int_constant(number));
    const Override guarded(scope_.guards, {{&is_chosen, BranchGuard::Kind::IsTrue}});
    ModifyAction action = ModifyAction::Delete;
    ExprList row;
    if (when.command_type() == pg::CMD_INSERT) {
      action = ModifyAction::Insert;
      row = bind_merged_insert(scope_, table_, when);
      changes_.inserts = true;
    } else if (when.command_type() == pg::CMD_UPDATE) {
      const Override in_update(scope_.clause, clause::update);
      action = ModifyAction::Update;
      row = bind_updated_row(scope_, *target_, when.target_list());
      changes_.add_update(row_of(*target_), row);
    } else {
      changes_.deletes = true;
    }
    actions_.insert(actions_.end(), {is_chosen, int_constant(static_cast<int>(action))});
    for (size_t i = 0; i < row.size(); ++i)
      values_[i].insert(values_[i].end(), {is_chosen, row[i]});
  }

  ExprPtr bind_when_condition(const pg::MergeWhenClause& when, Branches& earlier) {
    if (!when.has_condition()) return make_bool(true);
    using Kind = BranchGuard::Kind;
    const Override in_condition(scope_.clause, merge_condition);
    const Override guarded(scope_.guards,
                           {{&is_matched_, when.matched() ? Kind::IsTrue : Kind::IsNotTrue}});
    for (ExprPtr& condition : earlier.conditions) {
      scope_.guards.push_back({&condition, Kind::IsNotTrue});
    }
    return bind_condition(scope_, when.condition(), "WHEN");
  }

  static ExprPtr first_that_holds(const Branches& branches) {
    ExprList pairs;
    for (size_t i = 0; i < branches.conditions.size(); ++i) {
      pairs.insert(pairs.end(), {branches.conditions[i], branches.clause_numbers[i]});
    }
    return case_of(std::move(pairs), TypeId::Int4);
  }

  // Drops the rows for which there is nothing to do.
  PlanPtr with_chosen_clause(PlanPtr rows) {
    const ExprPtr chosen =
        make_case({is_matched_, first_that_holds(matched_), first_that_holds(unmatched_)});
    rows = extend_with(attach_deferred(binding_, std::move(rows), {chosen}),
                       {{clause_column_, chosen}}, binding_.columns);
    return make_filter(std::move(rows), {make_is_not_null(binding_.columns.ref(clause_column_))});
  }

  QueryScope& scope_;
  Binding& binding_;
  const pg::MergeStmt& merge_;
  const ColumnId clause_column_;
  TablePtr table_;
  FromRange* target_ = nullptr;
  Namespace source_names_;
  ColumnId address_ = 0;
  ExprPtr is_matched_;
  Branches matched_;
  Branches unmatched_;
  // The branches of a CASE for the action, and of one for each column.
  ExprList actions_;
  std::vector<ExprList> values_;
  PossibleChanges changes_;
};

}  // namespace

BoundQuery bind_merge(QueryScope& scope, const pg::MergeStmt& merge) {
  if (merge.with_clause().recursive()) {
    throw SqlError(SqlState::SyntaxError, "WITH RECURSIVE is not supported for MERGE statement");
  }
  refuse_unreachable_clauses(merge.merge_when_clauses());
  bind_ctes(scope, merge.with_clause());
  return MergeBinder(scope, merge).bind();
}

}  // namespace asofdb
