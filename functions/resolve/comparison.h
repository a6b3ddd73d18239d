#pragma once

#include <optional>

#include "functions/resolve.h"

namespace asofdb {

// `constant` as a value of `type`, if comparing it so gives the answers that comparing both in
// their common type would. That leaves a stored column uncast, for scans to filter on.
std::optional<Value> narrow_constant(const Value& constant, Type type,
                                     const ResolveContext& context);

}  // namespace asofdb
