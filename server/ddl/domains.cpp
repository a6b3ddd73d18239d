#include <algorithm>
#include <map>

#include "catalog/schema/error_subjects.h"
#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_edit.h"
#include "server/ddl/restoring.h"
#include "server/ddl/table_parts.h"
#include "server/ddl/type_statements.h"

namespace asofdb {
namespace {

CheckConstraint* find_domain_check(TypeDefinition& domain, const std::string& name) {
  const auto found = std::ranges::find(domain.checks, name, &CheckConstraint::name);
  return found == domain.checks.end() ? nullptr : &*found;
}

SqlError no_domain_check(const TypeDefinition& domain, const std::string& name) {
  return {SqlState::UndefinedObject, "constraint \"{}\" of domain \"{}\" does not exist", name,
          domain.name};
}

CheckConstraint& domain_check(TypeDefinition& domain, const std::string& name) {
  if (CheckConstraint* check = find_domain_check(domain, name)) return *check;
  throw no_domain_check(domain, name);
}

void require_free_check_name(TypeDefinition& domain, const std::string& name) {
  if (!find_domain_check(domain, name)) return;
  throw SqlError(SqlState::DuplicateObject, "constraint \"{}\" for domain \"{}\" already exists",
                 name, domain.name);
}

// Returns its name.
std::string add_domain_check(Ddl& ddl, TypeDefinition& domain, const pg::Constraint& tree) {
  if (tree.contype() != pg::CONSTR_CHECK) {
    throw SqlError(SqlState::SyntaxError, "keys and references are not possible for domains")
        .at(tree.location());
  }
  std::string name = tree.conname();
  if (name.empty()) {
    name = choose_name(domain.name, "", "check", [&](const std::string& candidate) {
      return find_domain_check(domain, candidate) != nullptr;
    });
  }
  require_free_check_name(domain, name);
  domain.checks.push_back(
      {.oid = ddl.transaction().allocate_oid(),
       .name = name,
       .condition = store_domain_check(ddl.part(tree.raw_expr()), domain.as_relation(),
                                       ddl.host().bind_context()),
       .is_validated = !tree.skip_validation()});
  // A check that depends on its own domain would make binding recurse for ever.
  if (std::ranges::count(domain.checks.back().condition.dependencies, Dependency{domain.oid}) > 0) {
    throw unsupported("a domain's check that casts to the domain itself");
  }
  std::ranges::sort(domain.checks, {}, &CheckConstraint::name);
  return name;
}

// A null expression drops it.
void set_domain_default(Ddl& ddl, TypeDefinition& domain, const pg::Node* expression) {
  domain.value.default_value.reset();
  if (!expression || expression->a_const().isnull()) return;
  domain.value.default_value =
      store_default(ddl.part(*expression), domain.value, ddl.host().bind_context());
}

void add_written_constraints(Ddl& ddl, TypeDefinition& domain, const NodeList& constraints) {
  std::optional<bool> not_null;
  bool has_default = false;
  for (const pg::Node& node : constraints) {
    const pg::Constraint& tree = node.constraint();
    if (tree.contype() == pg::CONSTR_NULL || tree.contype() == pg::CONSTR_NOTNULL) {
      domain.value.not_null = tree.contype() == pg::CONSTR_NOTNULL;
      if (std::exchange(not_null, domain.value.not_null) == !domain.value.not_null) {
        throw SqlError(SqlState::SyntaxError, "conflicting NULL/NOT NULL constraints");
      }
      continue;
    }
    const bool is_default = tree.contype() == pg::CONSTR_DEFAULT;
    if (is_default && std::exchange(has_default, true)) {
      throw SqlError(SqlState::SyntaxError, "multiple default expressions");
    }
    try {
      if (is_default) {
        set_domain_default(ddl, domain, &tree.raw_expr());
      } else {
        add_domain_check(ddl, domain, tree);
      }
    } catch (const SqlError& error) {
      leave_out_or_fail(
          ddl, error,
          fmt::format("a {} of domain \"{}\"", is_default ? "default" : "check", domain.name));
    }
  }
}

// The domain and those that are built on it, each with whether it has the first only as elements.
std::map<Oid, bool> domains_built_on(const Catalog& catalog, Oid base) {
  std::map<Oid, bool> found = {{base, false}};
  for (std::vector<Oid> pending = {base}; !pending.empty();) {
    const Oid oid = pending.back();
    pending.pop_back();
    for (const ObjectPtr& user : catalog.dependents(oid)) {
      const auto* domain = user->as<TypeDefinition>();
      if (!domain || domain->value.domain.oid != oid) continue;
      found[domain->oid] = found[oid] || domain->value.domain.is_array;
      pending.push_back(domain->oid);
    }
  }
  return found;
}

// `is_violation` reads a value as column 0. The tables stay locked, so no write can miss the
// change.
Task<void> require_no_stored_value(Ddl& ddl, const TypeDefinition& domain, ExprPtr is_violation,
                                   SqlState state, std::string_view what) {
  for (const auto& [oid, is_nested] : domains_built_on(ddl.catalog(), domain.oid)) {
    for (const ObjectPtr& user : ddl.catalog().dependents(oid)) {
      if (!user->as<TableDefinition>()) continue;
      co_await ddl.lock(user->oid);
      const TablePtr table = ddl.table(user->oid);
      for (size_t i = 0; table && i < table->columns.size(); ++i) {
        const ColumnDefinition& column = table->columns[i];
        if (column.domain.oid != oid) continue;
        if (is_nested || column.domain.is_array) {
          throw SqlError(SqlState::FeatureNotSupported,
                         "cannot alter type \"{}\" because column \"{}.{}\" uses it", domain.name,
                         table->name, column.name);
        }
        const ColumnMap position = {{0, static_cast<ColumnId>(i)}};
        if (!co_await has_row_where(ddl, table, rename_columns(is_violation, position))) continue;
        throw SqlError(state, "column \"{}\" of table \"{}\" contains {}", column.name, table->name,
                       what)
            .about(column_subject(ddl.catalog(), *table, column.name));
      }
    }
  }
}

Task<void> validate_domain_check(Ddl& ddl, TypeDefinition& domain, std::string name) {
  CheckConstraint& check = domain_check(domain, name);
  const ExprPtr test =
      bind_stored_expression(check.condition.sql, domain.as_relation(), ddl.host().bind_context());
  co_await require_no_stored_value(ddl, domain, make_not(test), SqlState::CheckViolation,
                                   "values that violate the new constraint");
  check.is_validated = true;
}

void drop_domain_check(Ddl& ddl, TypeDefinition& domain, const pg::AlterDomainStmt& statement) {
  const auto has_name = [&](const CheckConstraint& check) {
    return check.name == statement.name();
  };
  if (std::erase_if(domain.checks, has_name) > 0) return;
  ddl.fail_or_skip(statement.missing_ok(), no_domain_check(domain, statement.name()));
}

Task<std::shared_ptr<TypeDefinition>> edit_domain(Ddl& ddl, const NodeList& name) {
  const TypePtr domain = co_await lock_owned_type(ddl, name, pg::OBJECT_DOMAIN);
  co_return std::make_shared<TypeDefinition>(*domain);
}

}  // namespace

Task<void> create_domain(Ddl& ddl, const pg::CreateDomainStmt& statement) {
  const std::shared_ptr<TypeDefinition> domain = co_await begin_type(ddl, statement.domainname());
  co_await keep_named_type(ddl, statement.type_name());
  const DeclaredType base = resolve_type_name(statement.type_name(), ddl.names());
  if (const char category = type_info(base.type.id).category; category == 'P' || category == 'X') {
    throw SqlError(SqlState::DatatypeMismatch, "\"{}\" is not a valid base type for a domain",
                   base.type.sql_name());
  }
  ColumnDefinition& value = domain->value;
  if (const TypePtr inner = ddl.catalog().find<TypeDefinition>(base.domain.oid)) {
    value.collation = inner->value.collation;
    if (!base.domain.is_array) value.default_value = inner->value.default_value;
  }
  value.type = base.type;
  value.domain = base.domain;
  require_type_usage(ddl, base);
  if (statement.has_coll_clause())
    value.collation = resolve_collation(statement.coll_clause(), base.type);
  add_written_constraints(ddl, *domain, statement.constraints());
  ddl.put(domain);
}

Task<void> alter_domain(Ddl& ddl, const pg::AlterDomainStmt& statement) {
  const std::shared_ptr<TypeDefinition> domain = co_await edit_domain(ddl, statement.type_name());
  // The grammar's letters.
  switch (statement.subtype()[0]) {
    case 'T':
      set_domain_default(ddl, *domain, statement.has_def() ? &statement.def() : nullptr);
      break;
    case 'N': domain->value.not_null = false; break;
    case 'O':
      if (std::exchange(domain->value.not_null, true)) break;
      co_await require_no_stored_value(ddl, *domain,
                                       make_is_null(make_column(0, domain->value.type)),
                                       SqlState::NotNullViolation, "null values");
      break;
    case 'C': {
      const pg::Constraint& tree = statement.def().constraint();
      const std::string name = add_domain_check(ddl, *domain, tree);
      if (!tree.skip_validation()) co_await validate_domain_check(ddl, *domain, name);
      break;
    }
    case 'X': drop_domain_check(ddl, *domain, statement); break;
    case 'V': co_await validate_domain_check(ddl, *domain, statement.name()); break;
    default: ASOFDB_UNREACHABLE();
  }
  ddl.put(domain);
}

Task<void> rename_domain_constraint(Ddl& ddl, const pg::RenameStmt& statement) {
  const auto domain = co_await edit_domain(ddl, statement.object().list().items());
  CheckConstraint& check = domain_check(*domain, statement.subname());
  require_free_check_name(*domain, statement.newname());
  check.name = statement.newname();
  std::ranges::sort(domain->checks, {}, &CheckConstraint::name);
  ddl.put(domain);
}

Task<void> comment_on_domain_constraint(Ddl& ddl, const NodeList& names,
                                        std::optional<std::string> text) {
  const auto domain = co_await edit_domain(ddl, names[0].type_name().names());
  domain_check(*domain, string_of(names[1])).comment = std::move(text);
  ddl.put(domain);
}

}  // namespace asofdb
