#pragma once

#include <string_view>

#include "functions/expr/expr.h"

// One node of an expression, without its arguments.
namespace asofdb {

bool same_node(const Expr& a, const Expr& b);
uint64_t hash_node(const Expr& expr);

// As SQL spells it: "<=", "IS DISTINCT FROM".
std::string_view compare_symbol(CompareOp op);

}  // namespace asofdb
