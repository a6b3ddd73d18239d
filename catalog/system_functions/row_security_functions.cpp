#include "catalog/access/row_security.h"
#include "catalog/system_functions/catalog_names.h"
#include "catalog/system_functions/system_functions.h"
#include "functions/registry/function_registry.h"

namespace asofdb {
namespace {

bool row_security_active(const ScalarCall& call, int64_t oid) {
  const CatalogContext& context = *call.context.catalog;
  const TablePtr table = context.catalog().find<TableDefinition>(oid);
  return table && !is_in_other_database(context, oid) &&
         is_row_security_active(context.catalog(), context.role(), *table);
}

bool reject_row(std::string_view message) {
  throw SqlError(SqlState::InsufficientPrivilege, std::string(message));
}

}  // namespace

void add_row_security_functions(FunctionRegistry& registry) {
  using enum TypeId;
  registry.add_scalar("row_security_active", {{ObjectId}, Bool}, row_security_active).stable();
  registry
      .add_scalar("row_security_active",
                  [&registry](const ScalarCall& call, std::string_view name) {
                    const CatalogNames names(*call.context.catalog, registry);
                    return row_security_active(call, names.oid_of(RegClass, name));
                  })
      .stable();
  // As it is volatile, no rule moves a call or drops it.
  registry.add_scalar(reject_row_function, reject_row).volatile_per_row();
}

}  // namespace asofdb
