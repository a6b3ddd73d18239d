#pragma once

#include "catalog/schema/references.h"
#include "executor/query.h"

// Foreign keys are enforced by ordinary plans over the keys that writes have recorded, each on a
// snapshot that has the statement's changes. The environment must have a writer, a key queue and a
// registry. Violations are 23503.
namespace asofdb {

// Checks, or acts on, the keys that are due, and those that the actions change in turn.
Task<void> enforce_foreign_keys(QueryEnvironment environment, const FunctionContext& functions);

// Checks every row of the child. Both tables must be locked against writers.
Task<void> validate_foreign_key(Reference reference, QueryEnvironment environment,
                                const FunctionContext& functions);

}  // namespace asofdb
