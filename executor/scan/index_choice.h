#pragma once

#include <optional>

#include "catalog/schema/catalog.h"
#include "executor/scan/scan_filters.h"
#include "storage/table/key_search.h"

namespace asofdb {

// The best use that a scan's filters can make of an index of its table, if there is any: equality
// or IN on leading keys, and a range on the next. It is chosen as the scan opens, since only then
// are parameters and the keys of joins known. The filters still apply to the rows that it finds.
std::optional<IndexLookup> choose_index(const Scan& scan, const ScanFilters& filters,
                                        const Catalog& catalog);

}  // namespace asofdb
