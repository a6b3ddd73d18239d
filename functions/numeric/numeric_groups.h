#pragma once

#include "functions/registry/function_registry.h"

namespace asofdb {

void register_numeric_operators(FunctionRegistry& registry);
void register_numeric_rounding(FunctionRegistry& registry);
void register_numeric_series(FunctionRegistry& registry);

inline Signature unary_numeric_signature() {
  return {{Pseudo::AnyNumeric}, TypeId::Numeric};
}
inline Signature binary_numeric_signature() {
  return {{Pseudo::AnyNumeric, Pseudo::AnyNumeric}, TypeId::Numeric};
}

}  // namespace asofdb
