#pragma once

#include <string>
#include <string_view>

#include "common/types/text_form.h"
#include "functions/resolve.h"

namespace asofdb {

// Builds expressions over the built-in functions, as the binder would.
class Exprs {
 public:
  const FunctionContext& context() const { return context_; }
  const ResolveContext& resolving() const { return resolving_; }

  ExprPtr op(std::string_view symbol, ExprPtr left, ExprPtr right) const {
    return resolve_operator(symbol, {std::move(left), std::move(right)}, resolving_);
  }
  ExprPtr call(std::string_view name, ExprList args) const {
    return resolve_function(name, std::move(args), resolving_);
  }
  ExprPtr literal(std::string_view text, Type type = TypeId::Unknown) const {
    return make_constant(type.is(TypeId::Unknown) ? Value::of_bytes(type, std::string(text))
                                                  : parse_value(text, type, settings_));
  }
  static ExprPtr number(int32_t value) { return make_constant(Value::int4(value)); }

  std::string print(const Value& value) const {
    return value.is_null() ? "NULL" : print_value(value, settings_);
  }

 private:
  Settings settings_;
  FunctionContext context_{settings_};
  ResolveContext resolving_{builtin_functions(), context_};
};

}  // namespace asofdb
