#pragma once

#include "functions/registry/function_registry.h"

// The parts of register_math_functions.
namespace asofdb {

void register_integer_arithmetic(FunctionRegistry& registry);
void register_float_arithmetic(FunctionRegistry& registry);
void register_float_functions(FunctionRegistry& registry);
void register_trigonometry(FunctionRegistry& registry);
void register_integer_series(FunctionRegistry& registry);

// An operator on two values of type T. See fast_kernel.
template <typename T, typename Fast, typename Exact>
void add_fast_operator(FunctionRegistry& registry, std::string_view symbol, Fast fast,
                       Exact exact) {
  constexpr TypeId type = RowType<T>::sql_type;
  registry.add_operator_kernel(symbol, {{type, type}, type},
                               fast_kernel<T, T>(fast, row_kernel(exact)));
}

// Makes the latest overload of the operator `symbol` an overload of the function `name` too.
void name_operator(FunctionRegistry& registry, std::string_view symbol, std::string_view name);

}  // namespace asofdb
