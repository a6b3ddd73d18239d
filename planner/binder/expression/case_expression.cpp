#include "functions/expr/expr_analysis.h"
#include "planner/binder/expression/deferred.h"
#include "planner/binder/expression/expression.h"
#include "planner/binder/expression/shared_operand.h"
#include "planner/parser/tree_walk.h"

namespace asofdb {
namespace {

// Ends the guards that a CASE or COALESCE adds.
class GuardedBranches {
 public:
  explicit GuardedBranches(QueryScope& scope)
      : scope_(scope), outer_guards_(scope.guards.size()), set_calls_(scope.set_calls.count) {}
  GuardedBranches(const GuardedBranches&) = delete;
  GuardedBranches& operator=(const GuardedBranches&) = delete;
  ~GuardedBranches() { scope_.guards.resize(outer_guards_); }

  void refuse_set_functions(std::string_view construct) const {
    if (scope_.set_calls.count == set_calls_) return;
    throw SqlError(SqlState::FeatureNotSupported, "set-returning functions are not allowed in {}",
                   construct)
        .with_hint("You might be able to move the set-returning function into a LATERAL FROM item.")
        .at(scope_.set_calls.last);
  }

 private:
  QueryScope& scope_;
  size_t outer_guards_;
  size_t set_calls_;
};

// By value, since only a tree that may be changed can be visited.
bool has_subquery(pg::CaseExpr node) {
  node.clear_arg();
  bool found = false;
  visit_tree(node, [&](TreeNode& part) {
    found = found || part.GetDescriptor() == pg::SubLink::descriptor();
  });
  return found;
}

ExprPtr bind_subject(QueryScope& scope, const pg::CaseExpr& node) {
  ExprPtr subject = with_known_type(scope.binding, bind_expr(scope, node.arg()));
  // The conditions that guard a subquery are evaluated outside the CASE.
  if (is_volatile(*subject) && has_subquery(node)) return reusable(scope, std::move(subject));
  return reusable_in_place(scope, std::move(subject));
}

ExprPtr bind_when(QueryScope& scope, const ExprPtr& subject, const pg::CaseWhen& when) {
  if (!subject) return bind_condition(scope, when.expr(), "CASE/WHEN");
  ExprPtr value = bind_expr(scope, when.expr());
  try {
    return resolve_comparison(CompareOp::Equal, subject, std::move(value), scope.binding.resolve);
  } catch (const SqlError& error) {
    throw error.at(when.location());
  }
}

}  // namespace

ExprPtr bind_case(QueryScope& scope, const pg::CaseExpr& node) {
  const GuardedBranches branches(scope);
  const ExprPtr subject = node.has_arg() ? bind_subject(scope, node) : nullptr;
  ExprList conditions(node.args_size());
  // The ELSE comes first, since it has the most weight in choosing the type.
  ExprList results(1);
  for (int i = 0; i < node.args_size(); ++i) {
    const pg::CaseWhen& when = node.args(i).case_when();
    conditions[i] = bind_when(scope, subject, when);
    scope.guards.push_back({&conditions[i], BranchGuard::Kind::IsTrue});
    results.push_back(bind_expr(scope, when.result()));
    scope.guards.back().kind = BranchGuard::Kind::IsNotTrue;
  }
  results[0] = node.has_defresult() ? bind_expr(scope, node.defresult())
                                    : make_constant(Value::null(TypeId::Unknown));
  branches.refuse_set_functions("CASE");
  unify_types(scope.binding, results, "CASE");

  ExprList args;
  for (size_t i = 0; i < conditions.size(); ++i) {
    args.push_back(conditions[i]);
    args.push_back(results[i + 1]);
  }
  args.push_back(results[0]);
  return make_case(std::move(args));
}

ExprPtr bind_coalesce(QueryScope& scope, const pg::CoalesceExpr& node) {
  const GuardedBranches branches(scope);
  ExprList args(node.args_size());
  for (int i = 0; i < node.args_size(); ++i) {
    args[i] = bind_expr(scope, node.args(i));
    scope.guards.push_back({&args[i], BranchGuard::Kind::IsNull});
  }
  branches.refuse_set_functions("COALESCE");
  unify_types(scope.binding, args, "COALESCE");
  return make_coalesce(std::move(args));
}

}  // namespace asofdb
