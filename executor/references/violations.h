#pragma once

#include <span>

#include "catalog/schema/references.h"
#include "common/error.h"
#include "functions/function_context.h"

// 23503. The key is shown only to a role that may read it.
namespace asofdb {

// A row of the child has a key that the parent lacks.
SqlError key_not_present(const Reference& reference, std::span<const Value> key,
                         const FunctionContext& functions);
// The parent has given up a key that the child has.
SqlError key_still_referenced(const Reference& reference, std::span<const Value> key,
                              const FunctionContext& functions);

}  // namespace asofdb
