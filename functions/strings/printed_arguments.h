#pragma once

#include "functions/registry/function_registry.h"

// Bind hooks for functions that turn arguments of any type into text.
namespace asofdb {

void cast_arguments_to_text(BoundCall& call, ScalarFunction& function);

// For kernels that use text_printer, which cannot look up the names of reg* values.
ExprPtr with_catalog_names(ExprPtr arg, const ResolveContext& context);
void name_catalog_arguments(BoundCall& call, ScalarFunction& function);

}  // namespace asofdb
