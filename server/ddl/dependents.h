#pragma once

#include <set>
#include <string>
#include <vector>

#include "server/ddl/ddl_context.h"

namespace asofdb {

// Drops the objects among `doomed`, which are locked, and whatever needs them or the columns and
// indexes among them; the caller removes those columns and indexes. Without `cascades` only a
// table's own sequences go along, and anything else is 2BP01, in which `description` names what was
// to be dropped. `casualties` describes what the caller has removed that needs CASCADE too.
Task<void> drop_with_dependents(Ddl& ddl, std::set<Dependency> doomed, bool cascades,
                                std::string description, std::vector<std::string> casualties = {});

// Rewrites the stored SQL that names the target. Call it just before making the change itself: the
// results are put, and so are the caller's to build on.
Task<void> rename_in_dependents(Ddl& ddl, Renaming renaming);

}  // namespace asofdb
