#include "catalog/schema/definition_bytes.h"

#include "catalog/schema/routine_definition.h"
#include "catalog/schema/type_definition.h"

namespace asofdb {
namespace {

size_t comment_bytes(const std::optional<std::string>& comment) {
  return comment ? comment->size() : 0;
}

size_t setting_bytes(const std::map<std::string, std::string>& settings) {
  size_t bytes = 0;
  for (const auto& [name, value] : settings) bytes += name.size() + value.size();
  return bytes;
}

size_t check_bytes(const std::vector<CheckConstraint>& checks) {
  size_t bytes = 0;
  for (const CheckConstraint& check : checks) {
    bytes += sizeof(check) + check.condition.sql.size() + comment_bytes(check.comment);
  }
  return bytes;
}

size_t constraint_bytes(const TableDefinition& table) {
  size_t bytes = check_bytes(table.checks);
  for (const IndexDefinition& index : table.indexes) {
    bytes += sizeof(index) + index.predicate.size() + comment_bytes(index.comment) +
             comment_bytes(index.constraint_comment);
    for (const IndexKey& key : index.keys) bytes += sizeof(key) + key.expression.size();
  }
  for (const ForeignKey& key : table.foreign_keys) {
    bytes += sizeof(key) + comment_bytes(key.comment);
  }
  for (const Policy& policy : table.row_security.policies) {
    bytes += sizeof(policy) + comment_bytes(policy.comment) +
             (policy.using_condition ? policy.using_condition->sql.size() : 0) +
             (policy.check_condition ? policy.check_condition->sql.size() : 0);
  }
  return bytes;
}

size_t partition_bytes(const TableDefinition& table) {
  size_t bytes = 0;
  if (table.partition_scheme) {
    for (const PartitionKeyPart& part : table.partition_scheme->key)
      bytes += part.expression.size();
  }
  if (!table.partition_of) return bytes;
  const PartitionBound& bound = *table.partition_of;
  for (const Value& value : bound.values) bytes += sizeof(value) + value.bytes().size();
  for (const auto* limits : {&bound.lower, &bound.upper}) {
    for (const RangeLimit& limit : *limits) bytes += sizeof(limit) + limit.value.bytes().size();
  }
  return bytes;
}

size_t column_bytes(const ColumnDefinition& column) {
  return sizeof(column) + comment_bytes(column.comment) + column.missing_value.bytes().size() +
         (column.default_value ? column.default_value->sql.size() : 0);
}

}  // namespace

size_t definition_bytes(const CatalogObject& object) {
  constexpr size_t fixed_bytes = 1024;
  size_t bytes = fixed_bytes + comment_bytes(object.comment);
  if (const auto* relation = object.as<RelationDefinition>()) {
    for (const ColumnDefinition& column : relation->columns) bytes += column_bytes(column);
  }
  if (const DefiningQuery* query = defining_query(object)) bytes += query->sql.size();
  if (const auto* table = object.as<TableDefinition>()) {
    return bytes + constraint_bytes(*table) + partition_bytes(*table);
  }
  if (const auto* type = object.as<TypeDefinition>()) {
    if (type->is_domain()) return bytes + column_bytes(type->value) + check_bytes(type->checks);
    for (const EnumLabel& label : type->labels->in_order())
      bytes += sizeof(label) + label.text.size() + label.key.size();
  }
  if (const auto* routine = object.as<RoutineDefinition>()) {
    for (const RoutineParameter& parameter : routine->parameters) {
      bytes +=
          sizeof(parameter) + (parameter.default_value ? parameter.default_value->sql.size() : 0);
    }
    for (const std::string& setting : routine->settings) bytes += 2 * setting.size();
    return bytes + routine->body.sql.size();
  }
  if (const auto* role = object.as<RoleDefinition>()) {
    for (const auto& [database, settings] : role->database_settings)
      bytes += setting_bytes(settings);
    return bytes + setting_bytes(role->settings);
  }
  const auto* database = object.as<DatabaseDefinition>();
  return bytes + (database != nullptr ? setting_bytes(database->settings) : 0);
}

}  // namespace asofdb
