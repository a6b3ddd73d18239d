#include "server/ddl/dependents.h"

#include <algorithm>
#include <functional>
#include <map>

#include "catalog/schema/type_definition.h"
#include "planner/binder/routines.h"
#include "server/ddl/column_removal.h"
#include "server/ddl/routine_statements.h"
#include "server/ddl/tree_locks.h"

namespace asofdb {
namespace {

// The targets, what they contain, and what depends on them.
std::map<Oid, ObjectPtr> neighbours_of(const Catalog& catalog,
                                       const std::set<Dependency>& targets) {
  std::map<Oid, ObjectPtr> found;
  for (const Dependency target : targets) {
    if (ObjectPtr object = catalog.find(target.object)) found[target.object] = std::move(object);
    for (const ObjectPtr& child : catalog.children(target.object)) found[child->oid] = child;
    for (const ObjectPtr& user : catalog.dependents(target.object)) found[user->oid] = user;
  }
  return found;
}

// Locks each of the targets' neighbours that passes the test, and returns them as they then are.
Task<std::vector<ObjectPtr>> lock_neighbours_where(Ddl& ddl,
                                                   std::function<std::set<Dependency>()> targets,
                                                   std::function<bool(const CatalogObject&)> test) {
  while (true) {
    std::vector<ObjectPtr> found;
    bool were_locked = true;
    for (const auto& [oid, object] : neighbours_of(ddl.catalog(), targets())) {
      if (!test(*object)) continue;
      found.push_back(object);
      were_locked = were_locked && ddl.transaction().holds_lock(oid, LockMode::Exclusive);
    }
    if (were_locked) co_return found;
    for (const ObjectPtr& object : found) co_await ddl.lock(object->oid);
  }
}

std::string describe_object(const CatalogObject& object) {
  return fmt::format("{} {}", kind_name(object.kind), object.name);
}

class DropPlan {
 public:
  DropPlan(std::set<Dependency> doomed, std::vector<std::string> casualties)
      : doomed_(std::move(doomed)), casualties_(std::move(casualties)) {}

  bool is_doomed(Dependency used) const {
    return doomed_.contains({used.object}) || doomed_.contains(used);
  }

  // Whether the object cannot stay at all. A table or a domain can, without some of its parts.
  bool must_go(const CatalogObject& object) const {
    if (is_doomed({object.oid})) return false;
    if (const auto* type = object.as<TypeDefinition>()) {
      return is_doomed({object.parent}) || loses_type_or_default(type->value, true);
    }
    if (loses_partition_key(object)) return true;
    return is_doomed({object.parent}) || is_part_of_doomed(object) ||
           (object.kind != ObjectKind::Table && needs_any(dependencies_of(object)));
  }

  void add(const CatalogObject& object) {
    doomed_.insert({object.oid});
    if (is_part_of_doomed(object)) return;
    const auto* sequence = object.as<SequenceDefinition>();
    if (!sequence || !is_doomed(sequence->owned_by)) casualties_.push_back(describe_object(object));
  }

  // Null unless the object is a table that stays, and has a column that cannot.
  const ColumnDefinition* lost_column(const CatalogObject& object) const {
    if (object.kind != ObjectKind::Table || is_doomed({object.oid})) return nullptr;
    for (const ColumnDefinition& column : object.as<TableDefinition>()->columns) {
      if (loses_type_or_default(column, column.is_generated)) return &column;
    }
    return nullptr;
  }

  void remove_lost_columns(Ddl& ddl, Oid oid) {
    for (TablePtr table = ddl.table(oid); const ColumnDefinition* column = lost_column(*table);
         table = ddl.table(oid)) {
      casualties_.push_back(fmt::format("column {} of table {}", column->name, table->name));
      remove_column(ddl, oid, column->number, doomed_, casualties_);
    }
  }

  // Removes the domain's checks that need something doomed, and describes them.
  std::vector<std::string> strip(TypeDefinition& domain) const {
    std::vector<std::string> parts;
    std::erase_if(domain.checks, [&](const CheckConstraint& check) {
      if (is_doomed({domain.oid}) || !needs_any(check.condition.dependencies)) return false;
      parts.push_back(fmt::format("constraint {} of domain {}", check.name, domain.name));
      return true;
    });
    return parts;
  }

  // Removes the table's defaults, constraints, indexes and policies that need something doomed, and
  // describes them.
  std::vector<std::string> strip(TableDefinition& table) const {
    std::vector<std::string> parts;
    if (is_doomed({table.oid})) return parts;
    const auto note = [&](bool goes, std::string_view kind, const std::string& name) {
      if (goes) parts.push_back(fmt::format("{} {} of table {}", kind, name, table.name));
      return goes;
    };
    for (ColumnDefinition& column : table.columns) {
      if (!column.default_value || is_doomed({table.oid, column.number})) continue;
      if (note(needs_any(column.default_value->dependencies), "default value for column",
               column.name)) {
        column.default_value.reset();
        column.default_oid = 0;
      }
    }
    std::erase_if(table.checks, [&](const CheckConstraint& check) {
      return note(needs_any(check.condition.dependencies), "constraint", check.name);
    });
    std::erase_if(table.indexes, [&](const IndexDefinition& index) {
      return note(needs_any(index.dependencies), "index", index.name);
    });
    std::erase_if(table.row_security.policies, [&](const Policy& policy) {
      return note(needs_any(policy.dependencies()), "policy", policy.name);
    });
    std::erase_if(table.foreign_keys, [&](const ForeignKey& key) {
      return note(is_doomed({key.referenced_table}) || is_doomed({key.referenced_index}),
                  "constraint", key.name);
    });
    return parts;
  }

  // A foreign key to a partitioned table needs each of its partitions.
  void add_keys_of(const TableDefinition& ancestor) {
    for (const IndexDefinition& index : ancestor.indexes) doomed_.insert({index.oid});
  }

  const std::set<Dependency>& doomed() const { return doomed_; }
  // What goes only with CASCADE.
  std::vector<std::string>& casualties() { return casualties_; }

 private:
  // A view's history or a partition, which goes without CASCADE.
  bool is_part_of_doomed(const CatalogObject& object) const {
    const auto* table = object.as<TableDefinition>();
    if (table && table->partition_of) return is_doomed({table->partition_of->table});
    return table && table->history_of != 0 && is_doomed({table->history_of});
  }

  bool loses_partition_key(const CatalogObject& object) const {
    const auto* table = object.as<TableDefinition>();
    return table && table->is_partitioned() &&
           std::ranges::any_of(table->partition_scheme->columns, [&](AttributeNumber number) {
             return loses_type_or_default(table->columns[table->position_of(number)], false);
           });
  }

  bool loses_type_or_default(const ColumnDefinition& column, bool needs_default) const {
    const Oid type = user_type_of(column);
    return (type != 0 && is_doomed({type})) ||
           (needs_default && column.default_value && needs_any(column.default_value->dependencies));
  }

  bool needs_any(const std::vector<Dependency>& dependencies) const {
    return std::ranges::any_of(dependencies, [&](Dependency used) { return is_doomed(used); });
  }

  std::set<Dependency> doomed_;
  std::vector<std::string> casualties_;
};

// For the partitioned tables that stay, and lose a partition.
Task<void> prepare_ancestors(Ddl& ddl, DropPlan& plan) {
  for (const Dependency each : std::set(plan.doomed())) {
    const TablePtr table = each.column == 0 ? ddl.table(each.object) : nullptr;
    if (!table || !table->partition_of || plan.is_doomed({table->partition_of->table})) continue;
    co_await lock_ancestors(ddl, table->oid);
    for (const TablePtr& ancestor : ancestors_of(ddl.catalog(), *table)) {
      plan.add_keys_of(*ancestor);
      renew_definition(ddl, ancestor->oid);
    }
  }
}

// For a TableDefinition or a TypeDefinition.
template <typename Definition>
Task<void> strip_neighbours(Ddl& ddl, DropPlan& plan, ObjectKind kind) {
  const auto targets = [&] { return plan.doomed(); };
  const auto loses_parts = [&](const CatalogObject& object) {
    if (object.kind != kind || dependencies_of(object).empty()) return false;
    Definition copy = *object.as<Definition>();
    return !plan.strip(copy).empty();
  };
  const std::vector<ObjectPtr> stripped = co_await lock_neighbours_where(ddl, targets, loses_parts);
  for (const ObjectPtr& object : stripped) {
    const auto copy = ddl.copy_of<Definition>(object->oid);
    std::ranges::move(plan.strip(*copy), std::back_inserter(plan.casualties()));
    ddl.put(copy);
  }
}

void report_casualties(Ddl& ddl, const std::vector<std::string>& casualties, bool cascades,
                       const std::string& description) {
  if (casualties.empty()) return;
  std::string lines;
  for (const std::string& casualty : casualties) {
    if (!lines.empty()) lines += '\n';
    lines += cascades ? "drop cascades to " + casualty : casualty + " depends on it";
  }
  if (!cascades) {
    throw SqlError(SqlState::DependentObjectsStillExist,
                   "cannot drop {} because other objects depend on it", description)
        .with_detail(lines)
        .with_hint("Use DROP ... CASCADE to drop the dependent objects too.");
  }
  if (casualties.size() == 1) return ddl.notice(lines);
  ddl.host().notify(NoticeLevel::Notice,
                    SqlError(SqlState::SuccessfulCompletion, "drop cascades to {} other objects",
                             casualties.size())
                        .with_detail(lines));
}

bool names_target(const Catalog& catalog, const std::vector<Dependency>& dependencies,
                  Dependency target) {
  return std::ranges::any_of(dependencies, [&](Dependency used) {
    if (target.column != 0) return used == target;
    const ObjectPtr object = catalog.find(used.object);
    return used.object == target.object || (object && object->parent == target.object);
  });
}

// Calls `visit` with each piece of the table's SQL that may name the target, and the function
// that renames it there.
template <typename Table, typename Visit>
void visit_sql_naming(const Catalog& catalog, Table& table, Dependency target, Visit visit) {
  const bool is_own_column = target.object == table.oid && target.column != 0;
  for (auto& column : table.columns) {
    if (!column.default_value) continue;
    if ((is_own_column && column.is_generated) ||
        names_target(catalog, column.default_value->dependencies, target)) {
      visit(column.default_value->sql, rename_in_expression);
    }
  }
  for (auto& check : table.checks) {
    if (is_own_column || names_target(catalog, check.condition.dependencies, target)) {
      visit(check.condition.sql, rename_in_expression);
    }
  }
  for (auto& policy : table.row_security.policies) {
    for (auto* condition : {&policy.using_condition, &policy.check_condition}) {
      if (*condition && names_target(catalog, (*condition)->dependencies, target)) {
        visit((*condition)->sql, rename_in_policy);
      }
    }
  }
  if (is_own_column && table.partition_scheme) {
    for (auto& part : table.partition_scheme->key) {
      if (part.column == 0) visit(part.expression, rename_in_expression);
    }
  }
  for (auto& index : table.indexes) {
    if (!is_own_column && !names_target(catalog, index.dependencies, target)) continue;
    if (!index.predicate.empty()) visit(index.predicate, rename_in_expression);
    for (auto& key : index.keys) {
      if (key.column == 0) visit(key.expression, rename_in_expression);
    }
  }
}

// The same for a domain.
template <typename Domain, typename Visit>
void visit_domain_sql_naming(const Catalog& catalog, Domain& domain, Dependency target,
                             Visit visit) {
  if (auto& given = domain.value.default_value;
      given && names_target(catalog, given->dependencies, target))
    visit(given->sql);
  for (auto& check : domain.checks) {
    if (names_target(catalog, check.condition.dependencies, target)) visit(check.condition.sql);
  }
}

}  // namespace

Task<void> drop_with_dependents(Ddl& ddl, std::set<Dependency> doomed, bool cascades,
                                std::string description, std::vector<std::string> casualties) {
  DropPlan plan(std::move(doomed), std::move(casualties));
  const auto targets = [&] { return plan.doomed(); };
  for (bool has_grown = true; has_grown;) {
    const std::vector<ObjectPtr> found = co_await lock_neighbours_where(
        ddl, targets, [&](const CatalogObject& object) { return plan.must_go(object); });
    for (const ObjectPtr& object : found) plan.add(*object);
    has_grown = !found.empty();
    if (has_grown) continue;
    const std::vector<ObjectPtr> tables = co_await lock_neighbours_where(
        ddl, targets,
        [&](const CatalogObject& object) { return plan.lost_column(object) != nullptr; });
    for (const ObjectPtr& table : tables) plan.remove_lost_columns(ddl, table->oid);
    has_grown = !tables.empty();
  }
  co_await prepare_ancestors(ddl, plan);
  co_await strip_neighbours<TableDefinition>(ddl, plan, ObjectKind::Table);
  co_await strip_neighbours<TypeDefinition>(ddl, plan, ObjectKind::Type);
  report_casualties(ddl, plan.casualties(), cascades, description);
  for (const Dependency each : plan.doomed()) {
    if (each.column == 0 && ddl.catalog().find(each.object)) ddl.transaction().drop(each.object);
  }
}

Task<void> rename_in_dependents(Ddl& ddl, Renaming renaming) {
  for (const ObjectPtr& child : ddl.catalog().children(renaming.target.object)) {
    if (const auto* routine = child->as<RoutineDefinition>()) {
      require_no_stored_results(ddl.catalog(), *routine);
    }
  }
  const auto targets = [&] {
    // A schema's name is written wherever something in it is named.
    std::set<Dependency> named = {renaming.target};
    for (const ObjectPtr& child : ddl.catalog().children(renaming.target.object)) {
      named.insert({child->oid});
    }
    return named;
  };
  const auto has_query_naming_it = [&](const CatalogObject& object) {
    const DefiningQuery* query = defining_query(object);
    return query && names_target(ddl.catalog(), query->dependencies, renaming.target);
  };
  const std::vector<ObjectPtr> dependents =
      co_await lock_neighbours_where(ddl, targets, [&](const CatalogObject& object) {
        if (const auto* routine = object.as<RoutineDefinition>()) {
          return names_target(ddl.catalog(), routine->dependencies(), renaming.target);
        }
        bool names_it = has_query_naming_it(object);
        if (const auto* table = object.as<TableDefinition>()) {
          visit_sql_naming(ddl.catalog(), *table, renaming.target,
                           [&](const std::string&, auto) { names_it = true; });
        }
        if (const auto* type = object.as<TypeDefinition>()) {
          visit_domain_sql_naming(ddl.catalog(), *type, renaming.target,
                                  [&](const std::string&) { names_it = true; });
        }
        return names_it;
      });
  const BindContext context = ddl.host().bind_context();
  std::vector<ObjectPtr> rewritten;
  for (const ObjectPtr& object : dependents) {
    const std::shared_ptr<CatalogObject> copy = copy_object(*object);
    if (has_query_naming_it(*object)) {
      defining_query(*copy)->sql =
          rename_in_view(*object->as<RelationDefinition>(), renaming, context);
    }
    if (auto* routine = dynamic_cast<RoutineDefinition*>(copy.get())) {
      rename_in_routine(*routine, renaming, context);
    }
    if (auto* table = dynamic_cast<TableDefinition*>(copy.get())) {
      visit_sql_naming(ddl.catalog(), *table, renaming.target, [&](std::string& sql, auto rename) {
        sql = rename(sql, *table, renaming, context);
      });
    }
    if (auto* type = dynamic_cast<TypeDefinition*>(copy.get())) {
      visit_domain_sql_naming(ddl.catalog(), *type, renaming.target, [&](std::string& sql) {
        sql = rename_in_expression(sql, type->as_relation(), renaming, context);
      });
    }
    rewritten.push_back(copy);
  }
  for (const ObjectPtr& object : rewritten) ddl.put(object);
}

}  // namespace asofdb
