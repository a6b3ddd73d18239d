#pragma once

#include "catalog/schema/catalog.h"

namespace asofdb {

// The definitions of `old` with the roles, owners, access lists and policies of `latest`. An object
// in which nothing else has changed is the very one that `latest` has.
Catalog with_current_rights(const Catalog& old, const Catalog& latest);

}  // namespace asofdb
