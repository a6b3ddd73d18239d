// A SELECT that calls one of TimescaleDB's functions for setting a table up. It is bound like any
// other. Then the rows that feed the calls are read, the calls are made in order, and their results
// take their place in the plan as constants.

#include <algorithm>

#include "pg_query.pb.h"
#include "planner/binder/syntax.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "server/commands/commands.h"
#include "server/commands/planning.h"
#include "server/commands/session_ddl_host.h"
#include "server/ddl/hypertable_functions.h"
#include "server/session/session_context.h"

namespace asofdb {
namespace {

bool is_hypertable_call(const pg_query::FuncCall& call) {
  return std::ranges::count(hypertable_functions(), builtin_name(call.funcname()),
                            &HypertableFunction::name) > 0;
}

bool has_hypertable_call(const NodeList& nodes);

// Every SELECT is searched, so this follows only what is written around such a call.
bool has_hypertable_call(const pg_query::Node& node) {
  using pg_query::Node;
  switch (node.node_case()) {
    case Node::kFuncCall:
      return is_hypertable_call(node.func_call()) || has_hypertable_call(node.func_call().args());
    case Node::kResTarget: return has_hypertable_call(node.res_target().val());
    case Node::kTypeCast: return has_hypertable_call(node.type_cast().arg());
    case Node::kAIndirection: return has_hypertable_call(node.a_indirection().arg());
    case Node::kNullTest: return has_hypertable_call(node.null_test().arg());
    case Node::kAExpr:
      return has_hypertable_call(node.a_expr().lexpr()) ||
             has_hypertable_call(node.a_expr().rexpr());
    case Node::kList: return has_hypertable_call(node.list().items());
    case Node::kRangeFunction: return has_hypertable_call(node.range_function().functions());
    case Node::kRangeSubselect: return has_hypertable_call(node.range_subselect().subquery());
    case Node::kCommonTableExpr: return has_hypertable_call(node.common_table_expr().ctequery());
    case Node::kSelectStmt: return calls_hypertable_function(node.select_stmt());
    default: return false;
  }
}

bool has_hypertable_call(const NodeList& nodes) {
  return std::ranges::any_of(nodes,
                             [](const pg_query::Node& node) { return has_hypertable_call(node); });
}

// Null for any other function.
const HypertableFunction* hypertable_function_of(const SetCall& call) {
  const auto found =
      std::ranges::find_if(hypertable_functions(), [&](const HypertableFunction& each) {
        return each.name == call.function->name && each.signature.params.size() == call.args.size();
      });
  return found == hypertable_functions().end() ? nullptr : &*found;
}

class HypertableCaller {
 public:
  HypertableCaller(Invocation call, BoundStatement& bound)
      : session_(call.session), host_(call.session), ddl_(call.statement, host_), bound_(bound) {}

  // Only first inputs are sure to be read, and exactly once.
  Task<void> make_calls(PlanPtr& root) {
    std::vector<PlanPtr*> path = {&root};
    while (!(*path.back())->inputs.empty()) path.push_back(&(*path.back())->inputs.front());
    for (; !path.empty(); path.pop_back()) {
      const auto* sets = (*path.back())->as<ExpandSets>();
      if (sets && std::ranges::all_of(sets->calls, hypertable_function_of)) {
        *path.back() = co_await results_of(*sets);
      }
    }
  }

 private:
  // Each has the input's columns, and then the arguments of each call.
  Task<HypertableRows> read_inputs(const ExpandSets& sets) {
    BoundStatement query{.plan = {.columns = bound_.plan.columns}, .uses = bound_.uses};
    std::vector<Assignment> values = pass_through(output_columns(sets.input()), query.plan.columns);
    for (const SetCall& call : sets.calls) {
      for (const ExprPtr& arg : call.args) {
        values.push_back({query.plan.columns.add(arg->type, "argument"), arg});
      }
    }
    for (const Assignment& value : values) query.plan.result.push_back({value.column});
    query.plan.root = make_project(copy_plan(sets.input()), std::move(values));

    HypertableRows rows;
    Cursor cursor(session_, finish_planning(session_, std::move(query), session_.current_scope()));
    co_await cursor.read(all_rows, nullptr, [&](ResultChunk& chunk) -> Task<void> {
      if (rows.size() + chunk.batch.size > max_calls) {
        throw SqlError(SqlState::ProgramLimitExceeded,
                       "one statement cannot call {} more than {} times",
                       sets.calls[0].function->name, max_calls);
      }
      for (uint32_t row = 0; row < chunk.batch.size; ++row) {
        rows.emplace_back();
        for (const Vector& column : chunk.batch.columns)
          rows.back().push_back(column.value_at(row));
      }
      co_return;
    });
    co_return rows;
  }

  Task<PlanPtr> results_of(const ExpandSets& sets) {
    auto values = make_node<Values>();
    values->columns = output_columns(sets.input());
    const size_t input_width = values->columns.size();
    for (const SetCall& call : sets.calls) {
      values->columns.insert(values->columns.end(), call.columns.begin(), call.columns.end());
    }
    if (sets.ordinality) values->columns.push_back(*sets.ordinality);
    for (const std::vector<Value>& input : co_await read_inputs(sets)) {
      std::vector<HypertableRows> results;
      for (std::span args = std::span(input).subspan(input_width);
           const SetCall& call : sets.calls) {
        const HypertableCall given(*hypertable_function_of(call),
                                   {args.begin(), args.begin() + std::ssize(call.args)});
        args = args.subspan(call.args.size());
        session_.cancellation().check();
        results.push_back(co_await given.function().run(ddl_, given));
      }
      add_rows(sets, std::span(input).first(input_width), results, *values);
    }
    co_return std::move(values);
  }

  // As ExpandSets would: the calls advance in lockstep.
  static void add_rows(const ExpandSets& sets, std::span<const Value> input,
                       std::span<const HypertableRows> results, Values& values) {
    size_t count = 0;
    for (const HypertableRows& rows : results) count = std::max(count, rows.size());
    for (size_t row = 0; row < count; ++row) {
      ExprList& cells = values.rows.emplace_back();
      for (const Value& value : input) cells.push_back(make_constant(value));
      for (size_t call = 0; call < results.size(); ++call) {
        const std::vector<NamedType>& columns = sets.calls[call].function->columns;
        for (size_t i = 0; i < columns.size(); ++i) {
          const bool has_row = row < results[call].size();
          cells.push_back(
              make_constant(has_row ? results[call][row][i] : Value::null(columns[i].type)));
        }
      }
      if (sets.ordinality)
        cells.push_back(make_constant(Value::int8(static_cast<int64_t>(row + 1))));
    }
  }

  static constexpr size_t max_calls = 100'000;

  SessionContext& session_;
  SessionDdlHost host_;
  Ddl ddl_;
  BoundStatement& bound_;
};

}  // namespace

bool calls_hypertable_function(const pg_query::SelectStmt& select) {
  return has_hypertable_call(select.target_list()) || has_hypertable_call(select.from_clause()) ||
         has_hypertable_call(select.with_clause().ctes());
}

Task<Outcome> run_hypertable_calls(Invocation call) {
  SessionContext& session = call.session;
  const StatementScope scope = session.begin_statement();
  BoundStatement bound =
      bind_statement(call.statement, session.bind_context(scope), call.parameters);
  HypertableCaller caller(call, bound);
  co_await caller.make_calls(bound.plan.root);
  PlannedQuery query = finish_planning(session, std::move(bound), session.current_scope());
  co_return Outcome{"SELECT", std::make_shared<Cursor>(session, std::move(query)), true};
}

}  // namespace asofdb
