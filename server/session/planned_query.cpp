#include "server/session/planned_query.h"

namespace asofdb {

std::vector<Field> result_fields(const Plan& plan) {
  std::vector<Field> fields;
  fields.reserve(plan.result.size());
  for (const ResultColumn& column : plan.result) {
    fields.push_back(
        {column.name, plan.columns[column.column].type, column.table, column.attribute_number});
  }
  return fields;
}

}  // namespace asofdb
