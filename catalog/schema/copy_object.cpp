#include "catalog/schema/copy_object.h"

#include "catalog/schema/routine_definition.h"
#include "catalog/schema/type_definition.h"
#include "common/error.h"

namespace asofdb {
namespace {

template <typename Definition>
std::shared_ptr<CatalogObject> copy_as(const CatalogObject& object) {
  return std::make_shared<Definition>(*object.as<Definition>());
}

}  // namespace

std::shared_ptr<CatalogObject> copy_object(const CatalogObject& object) {
  switch (object.kind) {
    case ObjectKind::Role: return copy_as<RoleDefinition>(object);
    case ObjectKind::Database: return copy_as<DatabaseDefinition>(object);
    case ObjectKind::Schema: return copy_as<SchemaDefinition>(object);
    case ObjectKind::Table:
    case ObjectKind::MaterializedView: return copy_as<TableDefinition>(object);
    case ObjectKind::View: return copy_as<ViewDefinition>(object);
    case ObjectKind::Sequence: return copy_as<SequenceDefinition>(object);
    case ObjectKind::Type: return copy_as<TypeDefinition>(object);
    case ObjectKind::Routine: return copy_as<RoutineDefinition>(object);
    case ObjectKind::Extension: return copy_as<ExtensionDefinition>(object);
    default: ASOFDB_UNREACHABLE();
  }
}

}  // namespace asofdb
