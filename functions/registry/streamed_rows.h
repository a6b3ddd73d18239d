#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "functions/registry/function_registry.h"

// Set-returning functions that take their arguments apart a batch at a time, and so need little
// memory beyond the arguments themselves.
namespace asofdb {

// At most `max_rows` more rows; an empty batch at the end.
using NextRows = std::function<Batch(uint32_t max_rows)>;
// Gets a call of one row. The bytes of its arguments outlive the result, which may keep views.
using OpenRows = std::function<NextRows(const ScalarCall& call)>;

// For SetFunction::open. A strict function yields no rows for a NULL argument, and is not called.
decltype(SetFunction::open) open_streamed(OpenRows open, Type result, bool is_strict);

// For SetDefinition::bind. Without `columns`, there is the usual single one.
decltype(SetDefinition::bind) streamed_rows(OpenRows open, std::vector<NamedType> columns = {},
                                            bool is_strict = true);

}  // namespace asofdb
