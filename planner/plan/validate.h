#pragma once

#include <string>

#include "planner/plan/plan_node.h"

namespace asofdb {

// What is wrong with the plan, or nothing: each column must be defined once, and be read only where
// it is available and as the type that it has.
std::string find_plan_fault(const Plan& plan);

}  // namespace asofdb
