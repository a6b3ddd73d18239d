#include "executor/references/violations.h"

#include <algorithm>

#include "catalog/access/row_security.h"
#include "catalog/context/catalog_context.h"
#include "catalog/schema/error_subjects.h"
#include "common/types/text_form.h"

namespace asofdb {
namespace {

// "Key (a, b)=(1, 2)", or just "Key".
std::string shown_key(const TableDefinition& table, const std::vector<AttributeNumber>& columns,
                      std::span<const Value> key, const FunctionContext& functions) {
  const CatalogContext& context = *functions.catalog;
  if (!may_see_values(context.catalog(), context.role(), table, columns)) return "Key";
  std::string names;
  std::string values;
  for (size_t i = 0; i < columns.size(); ++i) {
    const char* separator = i == 0 ? "" : ", ";
    names += separator + table.columns[table.position_of(columns[i])].name;
    values += separator + print_value(key[i], functions.settings);
  }
  return fmt::format("Key ({})=({})", names, values);
}

ErrorSubject subject_of(const Reference& reference, const FunctionContext& functions) {
  return constraint_subject(functions.catalog->catalog(), *reference.child, reference.key->name);
}

}  // namespace

SqlError key_not_present(const Reference& reference, std::span<const Value> key,
                         const FunctionContext& functions) {
  const auto& [child, parent, constraint] = reference;
  return SqlError(SqlState::ForeignKeyViolation,
                  "insert or update on table \"{}\" violates foreign key constraint \"{}\"",
                  child->name, constraint->name)
      .with_detail(std::ranges::any_of(key, &Value::is_null)
                       ? "MATCH FULL does not allow mixing of null and nonnull key values."
                       : fmt::format("{} is not present in table \"{}\".",
                                     shown_key(*child, constraint->columns, key, functions),
                                     parent->name))
      .about(subject_of(reference, functions));
}

SqlError key_still_referenced(const Reference& reference, std::span<const Value> key,
                              const FunctionContext& functions) {
  const auto& [child, parent, constraint] = reference;
  return SqlError(SqlState::ForeignKeyViolation,
                  "update or delete on table \"{}\" violates foreign key constraint \"{}\" on "
                  "table \"{}\"",
                  parent->name, constraint->name, child->name)
      .with_detail(fmt::format("{} is still referenced from table \"{}\".",
                               shown_key(*parent, constraint->referenced_columns, key, functions),
                               child->name))
      .about(subject_of(reference, functions));
}

}  // namespace asofdb
