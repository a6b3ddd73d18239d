#include "functions/strings/printed_arguments.h"

#include "common/types/object_reference.h"

namespace asofdb {

void cast_arguments_to_text(BoundCall& call, ScalarFunction&) {
  for (ExprPtr& arg : call.args) arg = coerce(arg, TypeId::Text, Coercion::Explicit, call.context);
}

ExprPtr with_catalog_names(ExprPtr arg, const ResolveContext& context) {
  const Type type = arg->type;
  if (!refers_to_objects(type)) return arg;
  const Type text = TypeId::Text;
  return coerce(std::move(arg), type.is_array ? text.array_of() : text, Coercion::Explicit,
                context);
}

void name_catalog_arguments(BoundCall& call, ScalarFunction&) {
  for (ExprPtr& arg : call.args) arg = with_catalog_names(arg, call.context);
}

}  // namespace asofdb
