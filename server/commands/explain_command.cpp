#include "catalog/access/row_security.h"
#include "catalog/system/row_collector.h"
#include "executor/ordered/planned_indexes.h"
#include "pg_query.pb.h"
#include "planner/explain/explain.h"
#include "planner/plan/plan_analysis.h"
#include "server/commands/commands.h"
#include "server/commands/execute_target.h"
#include "server/commands/planning.h"
#include "server/ddl/option_text.h"
#include "server/session/session_context.h"

namespace asofdb {

namespace {

struct ExplainOptions {
  bool analyzes = false;
  bool shows_rules = false;
  bool shows_costs = true;
  bool is_json = false;
  std::optional<bool> timing;
  std::optional<bool> summary;

  Field field() const { return {"QUERY PLAN", is_json ? TypeId::Json : TypeId::Text}; }
};

bool is_json_format(const pg_query::DefElem& option) {
  const std::string format = scalar_node_text(option.arg()).value_or("");
  if (format == "json" || format == "text") return format == "json";
  if (format == "xml" || format == "yaml") throw unsupported("EXPLAIN in the format " + format);
  throw SqlError(SqlState::InvalidParameterValue,
                 "unrecognized value for EXPLAIN option \"format\": \"{}\"", format)
      .at(option.location());
}

void read_explain_option(const pg_query::DefElem& option, ExplainOptions& options) {
  const std::string& name = option.defname();
  if (name == "analyze") {
    options.analyzes = option_truth(option);
  } else if (name == "rules") {
    options.shows_rules = option_truth(option);
  } else if (name == "costs") {
    options.shows_costs = option_truth(option);
  } else if (name == "timing") {
    options.timing = option_truth(option);
  } else if (name == "summary") {
    options.summary = option_truth(option);
  } else if (name == "format") {
    options.is_json = is_json_format(option);
  } else if (name == "verbose" || name == "buffers" || name == "settings" || name == "wal") {
    option_truth(option);  // plan viewers send these; the plan always shows all that it has
  } else {
    throw SqlError(SqlState::SyntaxError, "unrecognized EXPLAIN option \"{}\"", name)
        .at(option.location());
  }
}

ExplainOptions explain_options(const Statement& statement) {
  ExplainOptions options;
  for (const pg_query::Node& option : statement.tree().explain_stmt().options()) {
    read_explain_option(option.def_elem(), options);
  }
  if (options.timing == true && !options.analyzes) {
    throw SqlError(SqlState::InvalidParameterValue, "EXPLAIN option TIMING requires ANALYZE");
  }
  return options;
}

Statement explained_statement(const Statement& explain) {
  return explain.part(explain.tree().explain_stmt().query());
}

void require_explainable(const Statement& statement) {
  if (has_plan(statement)) return;
  throw unsupported("EXPLAIN of anything but SELECT, INSERT, UPDATE, DELETE, MERGE or EXECUTE");
}

Task<PlannedQuery> plan_explained(Invocation call, PlanningOptions options) {
  if (!call.statement.tree().has_execute_stmt()) {
    require_explainable(call.statement);
    co_return co_await plan_statement(call, options);
  }
  const ExecuteTarget target = resolve_execute(call);
  const BindParameters parameters = target.parameters();
  require_explainable(*target.prepared->statement);
  try {
    co_return co_await plan_statement(target.prepared->invocation(call.session, parameters),
                                      options);
  } catch (const SqlError& error) {
    throw error.without_offset();
  }
}

bool scans_hidden_rows(const PlannedQuery& query) {
  const CatalogContext& context = *query.scope.catalog;
  return any_node(*query.plan->root, [&](const PlanNode& node) {
    const auto* scan = node.as<Scan>();
    return scan && is_row_security_active(context.catalog(), context.role(), *scan->table);
  });
}

double milliseconds_since(Instant start, const Clock& clock) {
  return static_cast<double>(whole_micros(clock.now() - start)) / 1000;
}

Batch explain_rows(const PlannedQuery& query, const ExplainRequest& request,
                   const ExplainOptions& options) {
  const Settings& settings = *query.scope.settings;
  RowCollector rows({options.field().type});
  if (options.is_json) {
    rows.add({explain_as_json(*query.plan, request, settings)});
  } else {
    for (const std::string& line : explain_as_text(*query.plan, request, settings))
      rows.add({line});
  }
  return rows.batch();
}

}  // namespace

Description describe_explain(Invocation call) {
  Description description{std::vector{explain_options(call.statement).field()},
                          call.parameters.types};
  const Statement statement = explained_statement(call.statement);
  if (statement.tree().has_execute_stmt()) return description;
  require_explainable(statement);
  description.parameter_types =
      describe_query({call.session, statement, call.parameters}).parameter_types;
  return description;
}

Task<Outcome> run_explain(Invocation call) {
  const ExplainOptions options = explain_options(call.statement);
  const bool summarizes = options.summary.value_or(options.analyzes);
  const Statement statement = explained_statement(call.statement);
  RuleTrace trace;
  RuleTrace* wanted_trace = options.shows_rules ? &trace : nullptr;
  ExplainRequest request{options.shows_costs, options.timing.value_or(true), nullptr, wanted_trace};

  const Clock& clock = call.session.engine().clock();
  const Instant planning_start = clock.now();
  PlannedQuery query = co_await plan_explained({call.session, statement, call.parameters},
                                               {true, options.analyzes, wanted_trace});
  if (summarizes) request.planning_ms = milliseconds_since(planning_start, clock);

  const PlannedIndexes indexes = planned_indexes(*query.plan->root, query.scope.functions);
  request.indexes = &indexes;

  std::optional<Query> running;
  if (options.analyzes) {
    query.environment.is_timed = request.timing;
    const Instant start = clock.now();
    running.emplace(query.plan, query.scope.functions, query.environment);
    co_await running->run(&call.session.cancellation());
    if (summarizes) request.execution_ms = milliseconds_since(start, clock);
    request.stats = &running->stats();
    request.shows_inputs_stats = !scans_hidden_rows(query);
  }
  co_return Outcome{"EXPLAIN", std::make_shared<Cursor>(call.session, std::vector{options.field()},
                                                        explain_rows(query, request, options))};
}

}  // namespace asofdb
