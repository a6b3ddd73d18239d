#include "catalog/schema/virtual_table.h"

namespace asofdb {

SequenceDefinition::SequenceDefinition() : VirtualTable(ObjectKind::Sequence) {
  columns = {{"last_value", TypeId::Int8, 1, true},
             {"log_cnt", TypeId::Int8, 2, true},
             {"is_called", TypeId::Bool, 3, true}};
}

void VirtualTableRegistry::add(std::shared_ptr<RelationDefinition> relation) {
  ASOFDB_CHECK(relation->oid != 0 && relation->oid < first_user_oid);
  ASOFDB_CHECK(relation->parent == pg_catalog_oid || relation->parent == information_schema_oid);
  AttributeNumber number = 0;
  for (ColumnDefinition& column : relation->columns) column.number = ++number;
  relations_.push_back(std::move(relation));
}

}  // namespace asofdb
