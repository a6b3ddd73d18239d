#pragma once

#include "common/vector/layout_dispatch.h"
#include "common/vector/vector.h"

// Values as bit patterns and byte strings, whatever they mean in SQL.
namespace asofdb::encoding {

template <typename Visitor>
decltype(auto) dispatch_raw(Layout layout, Visitor&& visit) {
  if (layout == Layout::String) return visit(StringRef{});
  return dispatch_width(layout, visit);
}

// The slots of a flat vector, with no NULLs.
inline Vector without_validity(const Vector& values) {
  return Vector::flat(values.type(), values.size(), values.values<void>(), nullptr, values.owner());
}

}  // namespace asofdb::encoding
