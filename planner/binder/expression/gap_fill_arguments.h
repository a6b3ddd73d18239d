#pragma once

#include <string_view>

#include "planner/binder/expression/expression.h"

namespace asofdb {

// Whether it is time_bucket_gapfill, locf or interpolate.
bool is_gap_fill_function(std::string_view name);
// bind_arguments, for one of those.
CallArguments bind_gap_fill_arguments(QueryScope& scope, const pg::FuncCall& call,
                                      std::string_view name);

}  // namespace asofdb
