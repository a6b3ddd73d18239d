#pragma once

#include "catalog/schema/definitions.h"
#include "planner/binder/syntax.h"

namespace asofdb {

// Applies the options of CREATE DATABASE that concern the locale. What they leave open comes from
// the template, which may be null.
void choose_locale(DatabaseDefinition& database, const DatabaseDefinition* model,
                   const NodeList& options);

}  // namespace asofdb
