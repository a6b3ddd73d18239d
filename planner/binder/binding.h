#pragma once

#include <map>
#include <memory>
#include <set>
#include <span>
#include <unordered_map>
#include <vector>

#include "common/enum_labels.h"
#include "common/memory/heap.h"
#include "functions/resolve.h"
#include "planner/binder/binder.h"
#include "planner/plan/plan_edit.h"

namespace asofdb {

class CatalogContext;
struct SqlNotes;

// Tables, subqueries and function calls in FROM, with views expanded.
constexpr size_t max_statement_relations = 20'000;
// Lists of tables, CTEs and subqueries are flat in the text but deep in the plan.
constexpr int max_plan_depth = 5 * max_statement_depth;
// For a select list, a row and a VALUES list.
constexpr size_t max_list_columns = 1664;
constexpr size_t max_parameters = 65'535;

using RecordShape = std::vector<NamedType>;

// A subquery's Join, a Window, an ExpandSets or a Project whose columns an expression already
// reads. Its first input is missing until attach_deferred puts it into a plan and empties this.
struct DeferredNode {
  PlanPtr node;
  ColumnId column;     // one of those that it defines
  ExprList arguments;  // of an inlined function, which its second input reads
};

// The barrier over the scan of a table that has active policies; see query/policies.h.
struct ScanGuard {
  PlanNode* barrier;
  TablePtr table;
  Oid role;
};

// The state of binding one statement.
class Binding {
 public:
  Binding(const Statement* statement, const BindContext& bind_context, const BindParameters& given);
  Binding(const Binding&) = delete;
  Binding& operator=(const Binding&) = delete;

  const CatalogContext& catalog() const;
  const Settings& settings() const { return context.function_context.settings; }

  ExprPtr parameter(int number, SourceOffset offset);

  // Gives the column the origin, the domain and the shape of the expression whose value it holds.
  void describe_like(ColumnId column, const Expr& expr);
  // A new column, so described.
  ColumnId add_column_for(const ExprPtr& expr, std::string name, std::string relation = {});
  // The column of a table or view that the expression is, or zeros.
  Dependency origin_of(const Expr& expr) const;
  void set_origin(ColumnId column, Dependency origin) { origins_[column] = origin; }
  // The domain whose checks the value is known to have passed, if any.
  DomainUse domain_of(const Expr& expr) const;
  void set_domain(ColumnId column, DomainUse domain) { column_domains_[column] = domain; }
  // A copy of the expression, for which domain_of answers that.
  ExprPtr with_domain(const Expr& expr, DomainUse domain);
  // The fields of a record, if they are known.
  const RecordShape* shape_of(const Expr& record) const;
  void set_shape(const ExprPtr& record, RecordShape shape);

  void defer(PlanPtr node, const ColumnList& defined);
  // These note a privilege that the role needs: on the relation itself, or else on the columns at
  // these positions. With no positions, any column will do.
  void use(const RelationPtr& relation, Privilege privilege);
  void use_columns(const RelationPtr& relation, Privilege privilege,
                   std::span<const size_t> positions = {});
  // For a table that has been read, and the views through which it may have been.
  void use_for_locking(Oid table);
  // Throws 54001 past max_statement_relations, and heeds cancellation.
  void count_relations(size_t count);
  // clone_plan, counting the copy's relations.
  PlanPtr clone(const PlanNode& plan, ColumnMap& renamed);

  // Throws 42P18 if a parameter's type is still unknown.
  BoundStatement finish(PlanPtr root, std::vector<ResultColumn> result);

  // For `literal_context`, while stored text is bound. The regclass literals in that need no USAGE
  // on their schemas, since whoever stored it had that.
  CatalogContext* catalog_for_stored_text();

  const BindContext& context;
  FunctionContext literal_context;
  const ResolveContext resolve;
  ColumnTable columns;
  std::unordered_map<ColumnId, std::shared_ptr<DeferredNode>> deferred;
  uint32_t cte_count = 0;
  bool is_momentary = false;
  bool locks_rows = false;
  bool applies_policies = true;
  std::map<ColumnId, ScanGuard> scan_guards;  // by the scan's row id

  std::set<Oid> inlined_routines;

  // These change while the body of a routine is bound.
  const RoutineDefinition* routine = nullptr;
  const ExprList* arguments = nullptr;            // null if they are the statement's parameters
  const CatalogContext* routine_names = nullptr;  // after SECURITY DEFINER or SET search_path
  std::vector<Oid> open_routines;
  bool is_within_rows = false;  // some enclosing call is made for each row of a query
  bool only_checks = false;     // the plan will not run

  // These change while the text of a view, default, CHECK or policy is bound.
  const Statement* source;
  bool is_in_stored_text = false;
  Oid role;
  SqlNotes* notes = nullptr;
  std::vector<Oid> open_views;
  std::vector<std::pair<const StoredExpression*, Oid>> open_policies;  // each with its role

 private:
  friend class DepthGuard;

  void note_use(const RelationPtr& relation, Privilege privilege,
                std::span<const AttributeNumber> numbers);
  void infer_parameter(uint32_t number, Type type);
  Value read_time_literal(const Expr& literal, Type type);
  Value read_enum_literal(const Expr& literal, Type type);

  HeapWatch watch_;
  const std::shared_ptr<const EnumTypes> enums_;
  EnumNaming enum_naming_;
  BindParameters parameters_;
  const Settings time_settings_;
  std::shared_ptr<CatalogContext> stored_text_catalog_;
  std::vector<RelationUse> uses_;
  std::unordered_map<ColumnId, Dependency> origins_;
  std::unordered_map<ColumnId, RecordShape> column_shapes_;
  std::map<const Expr*, std::pair<ExprPtr, RecordShape>> expr_shapes_;
  std::unordered_map<ColumnId, DomainUse> column_domains_;
  std::map<const Expr*, std::pair<ExprPtr, DomainUse>> expr_domains_;
  size_t relation_count_ = 0;
  int depth_ = 0;
};

// Bounds the binder's recursion, which views can take beyond what the parser has checked.
class DepthGuard {
 public:
  explicit DepthGuard(Binding& binding);
  DepthGuard(const DepthGuard&) = delete;
  DepthGuard& operator=(const DepthGuard&) = delete;
  ~DepthGuard() { --binding_.depth_; }

 private:
  Binding& binding_;
};

// Gives a variable another value until the end of the block.
template <typename T>
class Override {
 public:
  Override(T& variable, std::type_identity_t<T> value)
      : variable_(variable), saved_(std::exchange(variable, std::move(value))) {}
  Override(const Override&) = delete;
  Override& operator=(const Override&) = delete;
  ~Override() { variable_ = std::move(saved_); }

 private:
  T& variable_;
  T saved_;
};

// For passing max_plan_depth.
SqlError plan_too_deep_error();

// The one statement of a view's text.
Statement parse_stored_query(const std::string& sql);
// The part of a statement that is the expression.
Statement parse_stored_expression(const std::string& sql);
// Runs `bind` with stored text as the source. Offsets into that text are dropped from errors.
void bind_in_stored_text(Binding& binding, const Statement& stored,
                         const std::function<void()>& bind);

}  // namespace asofdb
