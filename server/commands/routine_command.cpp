#include <numeric>
#include <optional>

#include "catalog/system/row_collector.h"
#include "functions/expr/evaluator.h"
#include "pg_query.pb.h"
#include "planner/binder/routines.h"
#include "server/commands/commands.h"
#include "server/session/owner_scope.h"
#include "server/session/session_context.h"

// Runs the statements of a routine's body one by one, within the caller's transaction.
namespace asofdb {
namespace {

constexpr int max_call_depth = 100;
constexpr uint64_t max_routine_rows = 100'000;

std::optional<RoutineInvocation> find_invocation(Invocation call) {
  if (!may_invoke_routine(call.statement, *call.session.transactions().catalog())) {
    return std::nullopt;
  }
  const StatementScope scope = call.session.begin_statement();
  return bind_invocation(call.statement, call.session.bind_context(scope), call.parameters);
}

std::vector<Field> fields_of(const RoutineInvocation& invocation) {
  std::vector<Field> fields;
  for (const NamedType& column : invocation.columns) fields.push_back({column.name, column.type});
  return fields;
}

std::vector<Type> types_of(const std::vector<Field>& fields) {
  std::vector<Type> types;
  for (const Field& field : fields) types.push_back(field.type);
  return types;
}

void require_allowed_in(const RoutineDefinition& routine, const Statement& statement,
                        const Command& command) {
  const pg_query::Node& tree = statement.tree();
  if (tree.has_transaction_stmt() || tree.has_copy_stmt() || tree.has_vacuum_stmt() ||
      tree.has_discard_stmt() || command.has_borrowed_result) {
    throw unsupported(
        fmt::format("transaction control, COPY, VACUUM, DISCARD, FETCH or EXECUTE in an SQL {}",
                    routine.noun()));
  }
  if (routine.volatility != Volatility::Volatile && !command.is_query) {
    throw SqlError(SqlState::FeatureNotSupported,
                   "only SELECT is allowed in the non-volatile function {}", routine.name);
  }
}

class RoutineRun {
 public:
  RoutineRun(Invocation call, const RoutineInvocation& invocation)
      : session_(call.session),
        invocation_(invocation),
        routine_(*invocation.routine),
        depth_(call.parameters.call_depth + 1),
        rows_(types_of(fields_of(invocation))) {}

  Task<Batch> run() {
    if (depth_ > max_call_depth) {
      throw SqlError(SqlState::StatementTooComplex, "calls are nested more than {} deep",
                     max_call_depth);
    }
    std::vector<Value> values;
    const StatementScope scope = session_.current_scope();
    for (const ExprPtr& arg : invocation_.args) {
      values.push_back(evaluate_constant(arg, scope.functions));
    }
    if (!routine_.is_strict || std::ranges::none_of(values, &Value::is_null)) {
      const BindParameters parameters{.values = values, .routine = &routine_, .call_depth = depth_};
      co_await run_body(parameters);
    }
    if (row_count_ == 0 && !routine_.returns_set) {
      rows_.add_cells(std::vector<RowCell>(rows_.column_count()));
    }
    co_return rows_.batch();
  }

 private:
  Task<void> run_body(const BindParameters& parameters) {
    std::optional<OwnerScope> as_routine;
    if (routine_.is_security_definer || routine_.search_path)
      as_routine.emplace(session_, routine_);
    const std::vector<Statement> body = parse_body(routine_);
    for (const Statement& statement : body) {
      const Command command = command_for(statement);
      require_allowed_in(routine_, statement, command);
      co_await session_.yield_point();
      session_.cancellation().check();
      const Outcome outcome = co_await command.run({session_, statement, parameters});
      if (&statement == &body.back() && !invocation_.result.is(TypeId::Void)) {
        co_await take_result(outcome.rows);
      } else if (outcome.rows) {
        co_await outcome.rows->skip(all_rows);
      }
    }
  }

  Task<void> take_result(std::shared_ptr<Cursor> cursor) {
    const StatementScope scope = session_.current_scope();
    const std::vector<Type> yielded = cursor ? types_of(cursor->fields()) : std::vector<Type>();
    std::vector<ColumnId> positions(yielded.size());
    std::iota(positions.begin(), positions.end(), 0);
    Evaluator convert(bind_invocation_result(invocation_, yielded, session_.bind_context(scope)),
                      positions, scope.functions);
    co_await cursor->read(all_rows, nullptr, [&](ResultChunk& chunk) -> Task<void> {
      const std::vector<Vector> columns = convert.evaluate(chunk.batch);
      for (uint32_t row = 0; row < chunk.batch.size; ++row) keep_row(columns, row);
      co_return;
    });
  }

  void keep_row(const std::vector<Vector>& columns, uint32_t row) {
    if (row_count_ > 0 && !routine_.returns_set) return;
    if (++row_count_ > max_routine_rows) {
      throw SqlError(SqlState::ProgramLimitExceeded,
                     "a function that is not a single query can return at most {} rows",
                     max_routine_rows);
    }
    std::vector<RowCell> cells;
    for (const Vector& column : columns) cells.emplace_back(column.value_at(row));
    rows_.add_cells(cells);
  }

  SessionContext& session_;
  const RoutineInvocation& invocation_;
  const RoutineDefinition& routine_;
  const int depth_;
  RowCollector rows_;
  uint64_t row_count_ = 0;
};

Task<Outcome> run_invocation(Invocation call, RoutineInvocation invocation) {
  call.session.activity().set_may_commit(true);
  call.session.activity().set_is_writing(true);
  RoutineRun routine(call, invocation);
  Batch rows;
  try {
    rows = co_await routine.run();
  } catch (const SqlError& error) {
    throw error.without_offset();
  }
  const bool is_procedure = invocation.routine->is_procedure;
  Outcome outcome{.tag = is_procedure ? "CALL" : "SELECT", .counts_rows = !is_procedure};
  if (!invocation.columns.empty()) {
    outcome.rows = std::make_shared<Cursor>(call.session, fields_of(invocation), std::move(rows));
  }
  co_return outcome;
}

}  // namespace

Description describe_call(Invocation call) {
  if (const std::optional<RoutineInvocation> invocation = find_invocation(call)) {
    Description description{std::nullopt, invocation->parameter_types};
    if (!invocation->columns.empty()) description.fields = fields_of(*invocation);
    return description;
  }
  if (call.statement.tree().has_select_stmt()) return describe_query(call);
  return {std::nullopt, call.parameters.types};
}

Task<Outcome> run_call(Invocation call) {
  if (std::optional<RoutineInvocation> invocation = find_invocation(call)) {
    return run_invocation(call, *std::move(invocation));
  }
  return call.statement.tree().has_select_stmt() ? run_query(call) : run_ddl(call);
}

}  // namespace asofdb
