#include "catalog/relation_functions/relation_functions.h"

#include <algorithm>

#include "catalog/access/column_privileges.h"
#include "catalog/relation_functions/relation_names.h"
#include "catalog/system/database_objects.h"
#include "functions/registry/function_registry.h"
#include "functions/strings/quoting.h"

namespace asofdb {
namespace {

const CatalogContext& catalog_context_of(const ScalarCall& call) {
  return *call.context.catalog;
}

// Returns the context, once the role is known to have either privilege on the sequence.
const CatalogContext& allowed_to_use(const ScalarCall& call, int64_t oid, Privilege first,
                                     Privilege second) {
  const CatalogContext& context = catalog_context_of(call);
  const ObjectPtr sequence = context.catalog().find(oid);
  if (sequence && sequence->kind == ObjectKind::Sequence &&
      !has_privilege(context.catalog(), context.role(), *sequence, first)) {
    require_privilege(context.catalog(), context.role(), *sequence, second);
  }
  return context;
}

int64_t call_nextval(const ScalarCall& call, int64_t oid) {
  // Whoever may insert a row may take its identity, which is not the case with serial.
  const CatalogContext& context = catalog_context_of(call);
  const auto sequence = context.catalog().find<SequenceDefinition>(oid);
  if (sequence && sequence->is_identity &&
      has_column_privileges(context.catalog(), context.role(),
                            *context.catalog().find<RelationDefinition>(sequence->owned_by.object),
                            Privilege::Insert)) {
    return context.nextval(oid);
  }
  return allowed_to_use(call, oid, Privilege::Usage, Privilege::Update).nextval(oid);
}

int64_t call_currval(const ScalarCall& call, int64_t oid) {
  return allowed_to_use(call, oid, Privilege::Usage, Privilege::Select).currval(oid);
}

int64_t call_lastval(const ScalarCall& call) {
  return catalog_context_of(call).lastval();
}

int64_t call_setval(const ScalarCall& call, int64_t oid, int64_t value, bool is_called) {
  allowed_to_use(call, oid, Privilege::Update, Privilege::Update).setval(oid, {value, is_called});
  return value;
}

std::optional<std::string> serial_sequence(const ScalarCall& call, std::string_view table_name,
                                           std::string_view column) {
  const CatalogContext& context = catalog_context_of(call);
  const RelationPtr table = context.relation(parse_relation_name(context, table_name));
  const std::optional<size_t> position = table->find_column(column);
  if (!position) {
    throw SqlError(SqlState::UndefinedColumn, "column \"{}\" of relation \"{}\" does not exist",
                   column, table->name);
  }
  const std::vector<Oid> owned =
      owned_sequences(context.catalog(), {table->oid, table->columns[*position].number});
  if (owned.empty()) return std::nullopt;
  const RelationName name =
      context.qualified_name(*context.catalog().find<RelationDefinition>(owned[0]));
  return quote_identifier(name.schema) + "." + quote_identifier(name.name);
}

void add_sequence_functions(FunctionRegistry& registry) {
  using enum TypeId;
  registry.add_scalar("nextval", {{RegClass}, Int8}, call_nextval).changes(SharedState::Sequences);
  registry.add_scalar("currval", {{RegClass}, Int8}, call_currval)
      .volatile_per_row()
      .reads(SharedState::Sequences);
  registry.add_scalar("lastval", call_lastval).volatile_per_row().reads(SharedState::Sequences);
  registry.add_scalar("setval", {{RegClass, Int8, Bool}, Int8}, call_setval)
      .changes(SharedState::Sequences)
      .with_defaults({Value::boolean(true)});
  registry.add_scalar("pg_get_serial_sequence", serial_sequence).stable();
}

std::optional<int64_t> relation_size(const ScalarCall& call, int64_t oid) {
  const CatalogContext& context = catalog_context_of(call);
  if (is_in_other_database(context, oid)) return std::nullopt;
  if (const TablePtr table = context.catalog().find<TableDefinition>(oid)) {
    return context.table_size(*table).bytes;
  }
  if (const std::optional<FoundIndex> found = context.catalog().find_index(oid)) {
    return context.index_bytes(*found->table, oid);
  }
  return context.catalog().find<RelationDefinition>(oid) ? std::optional<int64_t>(0) : std::nullopt;
}

std::optional<int64_t> indexes_size(const ScalarCall& call, int64_t oid) {
  if (!relation_size(call, oid)) return std::nullopt;
  const CatalogContext& context = catalog_context_of(call);
  const TablePtr table = context.catalog().find<TableDefinition>(oid);
  return table ? context.index_bytes(*table) : 0;
}

std::optional<int64_t> total_relation_size(const ScalarCall& call, int64_t oid) {
  const std::optional<int64_t> own = relation_size(call, oid);
  if (!own) return std::nullopt;
  return *own + indexes_size(call, oid).value_or(0);
}

void add_size_functions(FunctionRegistry& registry) {
  const Signature signature{{TypeId::RegClass}, TypeId::Int8};
  for (const std::string_view name : {"pg_relation_size", "pg_table_size"}) {
    registry.add_scalar(name, signature, relation_size).stable();
  }
  registry.add_scalar("pg_total_relation_size", signature, total_relation_size).stable();
  registry.add_scalar("pg_indexes_size", signature, indexes_size).stable();
}

}  // namespace

void add_relation_functions(FunctionRegistry& registry) {
  add_sequence_functions(registry);
  add_size_functions(registry);
}

}  // namespace asofdb
