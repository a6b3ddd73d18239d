#include "server/engine/index_binder.h"

#include "catalog/context/snapshot.h"
#include "planner/binder/stored_sql.h"
#include "planner/simplify/simplify.h"

namespace asofdb {
namespace {

// For the bodies of functions, which must mean the same whoever writes the table.
NameScope scope_in(const CatalogObject& schema) {
  return {
      .database = schema.parent, .role = postgres_role_oid, .search_path = {schema.name, "public"}};
}

// An index's expressions read no table but their own, and of that only the definition.
class CatalogOnlySnapshot final : public Snapshot {
 public:
  CatalogOnlySnapshot(const Catalog& catalog, const TableDefinition& table)
      : catalog_(std::make_shared<Catalog>(catalog)),
        context_(std::make_shared<CatalogContext>(catalog_, scope_in(*catalog.find(table.parent)),
                                                  nullptr, nullptr, true)) {}

  const std::shared_ptr<CatalogContext>& context() const override { return context_; }
  const std::shared_ptr<const Catalog>& catalog() const override { return catalog_; }
  std::shared_ptr<const TableSnapshot> rows(const TableDefinition&) const override {
    ASOFDB_UNREACHABLE();
  }
  bool has_reliable_keys(const TableDefinition&) const override { ASOFDB_UNREACHABLE(); }

 private:
  std::shared_ptr<const Catalog> catalog_;
  std::shared_ptr<CatalogContext> context_;
};

class PlannerIndexBinder final : public IndexBinder {
 public:
  explicit PlannerIndexBinder(const FunctionRegistry& functions) : functions_(functions) {}

 private:
  ExprPtr bind_key(const std::string& sql, const TableDefinition& table, const Catalog& catalog,
                   Ctype ctype) const override {
    return bind_and_simplify(sql, TableExpressionKind::IndexKey, table, catalog, ctype)[0];
  }

  ExprList bind_predicate(const std::string& sql, const TableDefinition& table,
                          const Catalog& catalog, Ctype ctype) const override {
    return bind_and_simplify(sql, TableExpressionKind::IndexPredicate, table, catalog, ctype);
  }

  ExprList bind_and_simplify(const std::string& sql, TableExpressionKind kind,
                             const TableDefinition& table, const Catalog& catalog,
                             Ctype ctype) const {
    const CatalogOnlySnapshot snapshot(catalog, table);
    const Settings settings;
    const FunctionContext context{
        .settings = settings, .catalog = snapshot.context().get(), .ctype = ctype};
    const ExprPtr bound = bind_stored_expression(sql, table, {snapshot, functions_, context});
    require_immutable(*bound, kind);
    const ResolveContext resolve{functions_, context};
    return kind == TableExpressionKind::IndexKey ? ExprList{simplify_value(bound, resolve)}
                                                 : simplify_conjuncts({bound}, resolve);
  }

  const FunctionRegistry& functions_;
};

}  // namespace

std::shared_ptr<IndexBinder> make_index_binder(const FunctionRegistry& functions) {
  return std::make_shared<PlannerIndexBinder>(functions);
}

}  // namespace asofdb
