#pragma once

#include "planner/binder/scope.h"
#include "planner/plan/modify_node.h"

// Which policies each kind of write must pass. The table has active ones.
namespace asofdb {

// Call it once the whole statement is bound: one that reads its target, if only in RETURNING, must
// also pass the policies for SELECT.
void apply_write_policies(Binding& binding, Modify& modify, const FromRange& target);

// For the pairs of existing and excluded rows that ON CONFLICT is to update. The conflict's
// `updated_row` then reads its computed values from the result.
PlanPtr check_conflict_policies(Binding& binding, PlanPtr pairs, Modify& modify);

}  // namespace asofdb
