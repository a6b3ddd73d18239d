#include "catalog/schema/virtual_table.h"

#include "catalog/transaction/catalog_context.h"

namespace asofdb {

SequenceDefinition::SequenceDefinition() : VirtualTable(ObjectKind::Sequence) {
  columns = {{"last_value", TypeId::Int8, 1, true},
             {"log_cnt", TypeId::Int8, 2, true},
             {"is_called", TypeId::Bool, 3, true}};
}

std::vector<Batch> SequenceDefinition::rows(const FunctionContext& context) const {
  const SequencePosition position = context.catalog->position(*this);
  return {
      {{Vector::constant(Value::int8(position.last_value), 1), Vector::constant(Value::int8(0), 1),
        Vector::constant(Value::boolean(position.is_called), 1)},
       1}};
}

void VirtualTableRegistry::add(std::shared_ptr<RelationDefinition> relation) {
  ASOFDB_CHECK(relation->oid != 0 && relation->oid < first_user_oid);
  ASOFDB_CHECK(relation->parent == pg_catalog_oid || relation->parent == information_schema_oid);
  AttributeNumber number = 0;
  for (ColumnDefinition& column : relation->columns) column.number = ++number;
  relations_.push_back(std::move(relation));
}

}  // namespace asofdb
