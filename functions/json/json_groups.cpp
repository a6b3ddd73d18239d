#include "functions/json/json_groups.h"

#include "functions/json/json_form.h"
#include "functions/registry/builtins.h"

namespace asofdb {

void register_json_functions(FunctionRegistry& registry) {
  for (const JsonForm* form : {&json_text_form(), &json_binary_form()}) {
    register_json_access(registry, *form);
    register_json_construction(registry, *form);
    register_json_records(registry, *form);
  }
  register_jsonb_predicates(registry);
  register_json_path_functions(registry);
  register_jsonb_edits(registry);
}

}  // namespace asofdb
