#include "catalog/system_functions/system_functions.h"

#include "catalog/system_functions/routine_text.h"

namespace asofdb {

void add_system_functions(FunctionRegistry& registry) {
  add_object_name_functions(registry);
  add_definition_functions(registry);
  add_routine_functions(registry);
  add_privilege_functions(registry);
  add_row_security_functions(registry);
  add_partition_functions(registry);
  add_information_functions(registry);
  add_standard_functions(registry);
}

}  // namespace asofdb
