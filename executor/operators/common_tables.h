#pragma once

#include "executor/open_stream.h"
#include "executor/rows/kept_rows.h"

// WITH and WITH RECURSIVE. Each of these is open_stream for one kind of node.
namespace asofdb {

Task<Stream> open_with_cte(const WithCte& with, OpenContext context);
Task<Stream> open_cte_scan(const CteScan& scan, OpenContext context);
Task<Stream> open_recursive_union(const RecursiveUnion& recursion, OpenContext context);

// Lets the CteScans of `cte` that are opened in this context read these rows.
void provide_cte_rows(OpenContext& context, CteId cte, KeptRows rows);

}  // namespace asofdb
