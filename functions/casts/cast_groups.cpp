#include "functions/casts/cast_groups.h"

#include "functions/registry/builtins.h"

namespace asofdb {

void register_casts(FunctionRegistry& registry) {
  register_number_casts(registry);
  register_numeric_casts(registry);
  register_character_casts(registry);
  register_datetime_casts(registry);
  register_object_id_casts(registry);
  register_json_casts(registry);
}

}  // namespace asofdb
