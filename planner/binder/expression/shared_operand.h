#pragma once

#include "planner/binder/scope.h"

namespace asofdb {

// As `reusable`, but a volatile operand stays in its place among the row's calls. Its copies share
// one result if the first is in the first condition of a CASE that holds all the others.
ExprPtr reusable_in_place(QueryScope& scope, ExprPtr expr);

}  // namespace asofdb
