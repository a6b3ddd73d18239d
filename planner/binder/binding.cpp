#include "planner/binder/binding.h"

#include <algorithm>

#include "catalog/access/column_privileges.h"
#include "catalog/context/snapshot.h"
#include "common/types/datetime/datetime_decoder.h"
#include "common/types/text_form.h"
#include "functions/check_cancellation.h"
#include "functions/resolve/expr_collation.h"
#include "pg_query.pb.h"
#include "planner/binder/sql_notes.h"
#include "planner/parser/depth_guard.h"
#include "planner/plan/plan_analysis.h"

namespace asofdb {
namespace {

constexpr int max_binding_depth = 3 * max_statement_depth;

void check_plan_depth(const PlanNode& node, int depth) {
  if (depth > max_plan_depth) throw plan_too_deep_error();
  for (const PlanPtr& input : node.inputs) check_plan_depth(*input, depth + 1);
}

const Collator* database_collator(const CatalogContext& context) {
  const auto database = context.catalog().find<DatabaseDefinition>(context.scope().database);
  return database ? database->locale().collator() : nullptr;
}

}  // namespace

Binding::Binding(const Statement* statement, const BindContext& bind_context,
                 const BindParameters& given)
    : context(bind_context),
      literal_context(bind_context.function_context),
      resolve{
          .functions = bind_context.functions,
          .function_context = literal_context,
          .infer_parameter = [this](uint32_t number, Type type) { infer_parameter(number, type); },
          .read_unstable_literal =
              [this](const Expr& literal, Type type) {
                return type.id == TypeId::Enum ? read_enum_literal(literal, type)
                                               : read_time_literal(literal, type);
              },
          .heeds_collations = true,
          .default_collator = database_collator(*bind_context.snapshot.context())},
      routine(given.routine),
      source(statement),
      role(catalog().role()),
      enums_(catalog().catalog().enums()),
      enum_naming_(enums_.get()),
      parameters_(given),
      time_settings_(settings().for_reading_times(context.function_context.transaction_start)) {
  if (given.types.size() > max_parameters) {
    throw SqlError(SqlState::UndefinedParameter, "a statement may have at most {} parameters",
                   max_parameters);
  }
  parameters_.types.resize(std::max(given.types.size(), given.values.size()));
  for (size_t i = 0; i < given.values.size(); ++i) parameters_.types[i] = given.values[i].type();
}

const CatalogContext& Binding::catalog() const {
  return routine_names ? *routine_names : *context.snapshot.context();
}

CatalogContext* Binding::catalog_for_stored_text() {
  if (!stored_text_catalog_) {
    NameScope scope = catalog().scope();
    scope.role = postgres_role_oid;
    stored_text_catalog_ = std::make_shared<CatalogContext>(
        context.snapshot.catalog(), std::move(scope), nullptr, nullptr, true);
  }
  return stored_text_catalog_.get();
}

ExprPtr Binding::parameter(int number, SourceOffset offset) {
  const size_t index = static_cast<size_t>(number) - 1;
  const ExprList* inlined = routine ? arguments : nullptr;
  if (inlined && index < inlined->size()) return (*inlined)[index];
  if (inlined || index >= (parameters_.is_open ? max_parameters : parameters_.types.size())) {
    throw SqlError(SqlState::UndefinedParameter, "there is no parameter ${}", number).at(offset);
  }
  if (index < parameters_.values.size()) return make_constant(parameters_.values[index], offset);
  if (index >= parameters_.types.size()) parameters_.types.resize(index + 1);
  return make_parameter(number, parameters_.types[index], offset);
}

void Binding::infer_parameter(uint32_t number, Type type) {
  Type& known = parameters_.types[number - 1];
  if (!known.is(TypeId::Unknown) && known.oid() != type.oid()) {
    throw SqlError(SqlState::AmbiguousParameter, "inconsistent types deduced for parameter ${}",
                   number)
        .with_detail(fmt::format("{} versus {}", known.sql_name(), type.sql_name()));
  }
  if (!known.has_nanoseconds()) known = type.redeclared(no_typmod);
}

Value Binding::read_time_literal(const Expr& literal, Type type) {
  const std::string& text = literal.value.bytes();
  if (const Settings* fixed = source ? source->time_literal_settings() : nullptr) {
    return parse_value(text, type, *fixed);
  }
  // An array's elements may be spelled with escapes.
  is_momentary |= type.is_array || mentions_the_clock(text);
  Value value = parse_value(text, type, time_settings_);
  if (notes && literal.offset != no_offset) {
    SqlNotes::TimeLiteral& note = notes->time_literals[literal.offset];
    note.written = text;
    if (std::ranges::count(note.values, value) == 0) note.values.push_back(value);
  }
  return value;
}

Value Binding::read_enum_literal(const Expr& literal, Type type) {
  Value value = parse_value(literal.value.bytes(), type, {.search_path = {}, .enums = enums_});
  if (notes && literal.offset != no_offset) notes->enum_literals[literal.offset] = value;
  return value;
}

DomainUse Binding::domain_of(const Expr& expr) const {
  if (const auto found = expr_domains_.find(&expr); found != expr_domains_.end())
    return found->second.second;
  if (!expr.is(ExprKind::Column)) return {};
  const auto found = column_domains_.find(expr.column);
  return found == column_domains_.end() ? DomainUse() : found->second;
}

ExprPtr Binding::with_domain(const Expr& expr, DomainUse domain) {
  const auto copy = std::make_shared<const Expr>(expr);
  expr_domains_[copy.get()] = {copy, domain};
  return copy;
}

void Binding::describe_like(ColumnId column, const Expr& expr) {
  if (const DomainUse domain = domain_of(expr); domain.oid != 0) set_domain(column, domain);
  if (const RecordShape* shape = shape_of(expr)) column_shapes_[column] = *shape;
  if (const Dependency origin = origin_of(expr); origin.object != 0) set_origin(column, origin);
}

ColumnId Binding::add_column_for(const ExprPtr& expr, std::string name, std::string relation) {
  const ColumnId column = columns.add(expr->type, std::move(name), std::move(relation),
                                      column_collation(expr->type, {&expr, 1}));
  describe_like(column, *expr);
  return column;
}

Dependency Binding::origin_of(const Expr& expr) const {
  const auto found = expr.is(ExprKind::Column) ? origins_.find(expr.column) : origins_.end();
  return found == origins_.end() ? Dependency{} : found->second;
}

const RecordShape* Binding::shape_of(const Expr& record) const {
  if (!record.type.is(TypeId::Record)) return nullptr;
  if (record.is(ExprKind::Column)) {
    const auto found = column_shapes_.find(record.column);
    return found == column_shapes_.end() ? nullptr : &found->second;
  }
  const auto found = expr_shapes_.find(&record);
  return found == expr_shapes_.end() ? nullptr : &found->second.second;
}

void Binding::set_shape(const ExprPtr& record, RecordShape shape) {
  expr_shapes_[record.get()] = {record, std::move(shape)};
}

void Binding::defer(PlanPtr node, const ColumnList& defined) {
  const auto entry = std::make_shared<DeferredNode>(
      DeferredNode{std::move(node), defined.empty() ? 0 : defined[0]});
  for (const ColumnId column : defined) deferred[column] = entry;
}

void Binding::note_use(const RelationPtr& relation, Privilege privilege,
                       std::span<const AttributeNumber> numbers) {
  const auto is_same = [&](const RelationUse& other) {
    return other.relation == relation && other.privilege == privilege && other.role == role;
  };
  auto use = std::ranges::find_if(uses_, is_same);
  if (use == uses_.end()) use = uses_.insert(use, {relation, privilege, role, {}, false});
  use->is_named |= literal_context.catalog != stored_text_catalog_.get();
  for (const AttributeNumber number : numbers) {
    const auto place = std::ranges::lower_bound(use->columns, number);
    if (place == use->columns.end() || *place != number) use->columns.insert(place, number);
  }
}

void Binding::use(const RelationPtr& relation, Privilege privilege) {
  note_use(relation, privilege, {&whole_relation, 1});
}

void Binding::use_columns(const RelationPtr& relation, Privilege privilege,
                          std::span<const size_t> positions) {
  std::vector<AttributeNumber> numbers;
  for (const size_t position : positions) numbers.push_back(relation->columns[position].number);
  note_use(relation, privilege, numbers);
}

void Binding::use_for_locking(Oid table) {
  locks_rows = true;
  const bool is_in_view = std::ranges::any_of(uses_, [&](const RelationUse& use) {
    return use.relation->oid == table && (use.role != role || !use.is_named);
  });
  for (const RelationUse& read : std::vector(uses_)) {
    if (read.relation->oid != table && !(is_in_view && read.relation->as<ViewDefinition>()))
      continue;
    const Override as_reader(role, read.role);
    use_columns(read.relation, Privilege::Update);
  }
}

void Binding::count_relations(size_t count) {
  check_cancellation(context.function_context);
  relation_count_ += count;
  if (relation_count_ > max_statement_relations) {
    throw SqlError(SqlState::StatementTooComplex,
                   "statement has more than {} tables and subqueries", max_statement_relations)
        .with_detail("A view counts with all that it reads, each time that it is used.");
  }
}

PlanPtr Binding::clone(const PlanNode& plan, ColumnMap& renamed) {
  any_node(plan, [&](const PlanNode& node) {
    count_relations(node.inputs.empty() ? 1 : 0);
    return false;
  });
  return clone_plan(plan, columns, renamed);
}

BoundStatement Binding::finish(PlanPtr root, std::vector<ResultColumn> result) {
  check_plan_depth(*root, 0);
  for (size_t i = parameters_.values.size(); i < parameters_.types.size(); ++i) {
    if (parameters_.types[i].is(TypeId::Unknown)) {
      throw SqlError(SqlState::IndeterminateDatatype,
                     "could not determine data type of parameter ${}", i + 1);
    }
  }
  return {.plan = {std::move(root), std::move(columns), std::move(result)},
          .parameter_types = std::move(parameters_.types),
          .uses = std::move(uses_),
          .is_momentary = is_momentary};
}

SqlError plan_too_deep_error() {
  return too_deep_error()
      .with_detail(fmt::format(
          "A plan may be {} operators deep, and each item of a FROM or WITH list adds to that.",
          max_plan_depth))
      .with_hint("Split the statement.");
}

DepthGuard::DepthGuard(Binding& binding) : binding_(binding) {
  if (binding.depth_ == max_binding_depth) throw too_deep_error();
  ++binding.depth_;
}

Statement parse_stored_query(const std::string& sql) {
  const std::vector<Statement> statements = parse_statements(sql, SqlOrigin::Catalog);
  ASOFDB_CHECK(statements.size() == 1 && statements[0].tree().has_select_stmt());
  return statements[0];
}

Statement parse_stored_expression(const std::string& sql) {
  const Statement query = parse_stored_query("SELECT " + sql);
  const auto& targets = query.tree().select_stmt().target_list();
  ASOFDB_CHECK(targets.size() == 1);
  return query.part(targets[0].res_target().val());
}

void bind_in_stored_text(Binding& binding, const Statement& stored,
                         const std::function<void()>& bind) {
  const Override names(binding.literal_context.catalog, binding.catalog_for_stored_text());
  const Override source(binding.source, &stored);
  const Override within(binding.is_in_stored_text, true);
  const Override checks(binding.only_checks, binding.only_checks || binding.notes);
  const Override notes(binding.notes, nullptr);
  const Override routine(binding.routine, nullptr);
  try {
    bind();
  } catch (const SqlError& error) {
    throw error.without_offset();
  }
}

}  // namespace asofdb
