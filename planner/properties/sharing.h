#pragma once

#include <vector>

#include "planner/plan/nodes.h"

// Subplans that are read more than once.
namespace asofdb {

struct CteReader {
  PlanPtr* scan;         // owns a CteScan
  const Filter* filter;  // directly above it, or null
  bool is_in_recursion;  // read again in each round of a RecursiveUnion
};

// Valid until the plan changes above a reader.
std::vector<CteReader> find_readers(WithCte& with);

// Whether running the subtree again gives the same rows, and costs about as little as reading a
// stored copy of them.
bool is_cheap_to_repeat(const PlanNode& node);

}  // namespace asofdb
