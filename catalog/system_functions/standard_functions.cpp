#include <algorithm>

#include "catalog/context/catalog_context.h"
#include "catalog/information_schema/type_facets.h"
#include "catalog/system_functions/system_functions.h"
#include "common/types/nested/record.h"
#include "functions/registry/function_registry.h"

// The helper functions of information_schema, with which clients build views like its own.
namespace asofdb {
namespace {

TypeFacets facets_of(int64_t oid, int32_t typmod) {
  return TypeFacets(Type::from_oid(oid, typmod).value_or(TypeId::Unknown));
}

std::optional<int32_t> index_position(const ScalarCall& call, int64_t oid, int16_t column) {
  const std::optional<FoundIndex> found = call.context.catalog->catalog().find_index(oid);
  if (!found || is_in_other_database(*call.context.catalog, oid)) return std::nullopt;
  std::vector<AttributeNumber> columns;
  for (const IndexKey& key : found->index->keys) columns.push_back(key.column);
  columns.insert(columns.end(), found->index->included.begin(), found->index->included.end());
  const auto position = std::ranges::find(columns, column);
  if (position == columns.end()) return std::nullopt;
  return position - columns.begin() + 1;
}

Value field_of_row(const ScalarCall& call, size_t arg, uint32_t row, const char* field,
                   TypeId type) {
  const std::vector<RecordField> fields = read_record(call.args[arg].string_at(row));
  const auto found = std::ranges::find(fields, field, &RecordField::name);
  if (found == fields.end() || !found->value.type().is(type)) {
    throw SqlError(SqlState::DatatypeMismatch, "the argument must be a row of {}",
                   arg == 0 ? "pg_attribute" : "pg_type");
  }
  return found->value;
}

// Adds a function of a pg_attribute row and a pg_type row. It returns a field of the first, or for
// a domain of the second.
void add_attribute_reader(FunctionRegistry& registry, const char* name, const char* of_attribute,
                          const char* of_domain, TypeId type) {
  const auto read = [=](const ScalarCall& call, uint32_t row, VectorBuilder& out) {
    const Value kind = field_of_row(call, 1, row, "typtype", TypeId::Char);
    const bool is_domain = !kind.is_null() && kind.as<int8_t>() == 'd';
    out.set_value(row, is_domain ? field_of_row(call, 1, row, of_domain, type)
                                 : field_of_row(call, 0, row, of_attribute, type));
  };
  registry.add_kernel(name, {{TypeId::Record, TypeId::Record}, type}, strict_generic_kernel(read));
}

}  // namespace

void add_standard_functions(FunctionRegistry& registry) {
  using enum TypeId;
  for (const NumberFacet& facet : number_facets) {
    registry.add_scalar(facet.function, {{ObjectId, Int4}, Int4},
                        [member = facet.member](int64_t oid, int32_t typmod) {
                          return facets_of(oid, typmod).*member;
                        });
  }
  registry.add_scalar(
      "_pg_interval_type", {{ObjectId, Int4}, Text},
      [](int64_t oid, int32_t typmod) { return facets_of(oid, typmod).interval_type; });
  registry.add_scalar("_pg_index_position", {{ObjectId, Int2}, Int4}, index_position).stable();
  add_attribute_reader(registry, "_pg_truetypid", "atttypid", "typbasetype", ObjectId);
  add_attribute_reader(registry, "_pg_truetypmod", "atttypmod", "typtypmod", Int4);
}

}  // namespace asofdb
