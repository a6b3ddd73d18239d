#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "functions/registry/function_registry.h"

namespace asofdb {

struct CallSyntax {
  std::string_view name;
  ExprList args;
  // Of the last arguments.
  std::span<const std::string> arg_names;
  bool is_operator = false;
  // The last argument is an array of all that a variadic parameter is to take.
  bool has_variadic_array = false;
};

struct ChosenOverload {
  size_t index;
  BoundCall call;
};

// Picks among `signatures` as PostgreSQL does, and casts the arguments. Throws 42883 or 42725.
// Precision plays no part in that choice. If an argument has nanoseconds, the call then goes to the
// overload that has nanosecond types in place of the chosen one's, and throws 0A000 if there is
// none.
ChosenOverload choose_overload(std::span<const Signature* const> signatures,
                               const CallSyntax& syntax, const ResolveContext& context);

// 42883, naming the argument types.
SqlError no_such_overload(const CallSyntax& syntax);

}  // namespace asofdb
