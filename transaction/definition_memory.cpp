#include "transaction/definition_memory.h"

#include "common/error.h"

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

size_t constraint_bytes(const TableDefinition& table) {
  size_t bytes = 0;
  for (const CheckConstraint& check : table.checks) {
    bytes += sizeof(check) + check.condition.sql.size() + comment_bytes(check.comment);
  }
  for (const IndexDefinition& index : table.indexes) {
    bytes += sizeof(index) + index.predicate.size() + comment_bytes(index.comment) +
             comment_bytes(index.constraint_comment);
    for (const IndexKey& key : index.keys) bytes += sizeof(key) + key.expression.size();
  }
  for (const ForeignKey& key : table.foreign_keys) {
    bytes += sizeof(key) + comment_bytes(key.comment);
  }
  return bytes;
}

size_t column_bytes(const ColumnDefinition& column) {
  return sizeof(column) + comment_bytes(column.comment) + column.missing_value.bytes().size() +
         (column.default_value ? column.default_value->sql.size() : 0);
}

// An estimate, which covers the parts whose size is up to the user.
size_t definition_bytes(const CatalogObject& object) {
  constexpr size_t fixed_bytes = 1024;
  size_t bytes = fixed_bytes + comment_bytes(object.comment);
  if (const auto* relation = object.as<RelationDefinition>()) {
    for (const ColumnDefinition& column : relation->columns) bytes += column_bytes(column);
  }
  if (const auto* table = object.as<TableDefinition>()) return bytes + constraint_bytes(*table);
  if (const auto* view = object.as<ViewDefinition>()) return bytes + view->sql.size();
  if (const auto* role = object.as<RoleDefinition>()) return bytes + setting_bytes(role->settings);
  const auto* database = object.as<DatabaseDefinition>();
  return bytes + (database != nullptr ? setting_bytes(database->settings) : 0);
}

void require_room_in(const Catalog& catalog, size_t more_bytes, size_t limit) {
  size_t bytes = more_bytes;
  const auto& objects = catalog.objects();
  for (auto entry = objects.lower_bound(first_user_oid); entry != objects.end(); ++entry) {
    bytes += definition_bytes(*entry->second);
  }
  if (bytes <= limit) return;
  throw SqlError(SqlState::OutOfMemory, "the catalog would pass its share of memory_limit")
      .with_hint("Drop some tables or views, or raise memory_limit.");
}

}  // namespace

ObjectPtr DefinitionMemory::admit(const ObjectPtr& object, const Catalog& catalog) const {
  const ObjectPtr old = catalog.find(object->oid);
  const size_t old_bytes = old ? definition_bytes(*old) : 0;
  const size_t bytes = definition_bytes(*object);
  if (bytes > old_bytes) require_room_in(catalog, bytes - old_bytes, uncommitted_->limit());
  struct Holder {
    ObjectPtr object;
    std::shared_ptr<MemoryPool> pool;
    MemoryCharge charge;
  };
  const auto holder = std::make_shared<Holder>(object, uncommitted_, MemoryCharge(*uncommitted_));
  holder->charge.add(bytes);
  return {holder, object.get()};
}

}  // namespace asofdb
