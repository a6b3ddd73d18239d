#include "functions/registry/builtins.h"

#include "functions/registry/function_registry.h"

namespace asofdb {

const FunctionRegistry& builtin_functions() {
  static const FunctionRegistry builtins = [] {
    FunctionRegistry registry;
    return registry;
  }();
  return builtins;
}

}  // namespace asofdb
