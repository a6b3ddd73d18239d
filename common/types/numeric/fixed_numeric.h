#pragma once

#include "common/type.h"

namespace asofdb {

// Whether a fixed numeric's digits and scale say all that its modifier does, as they do unless the
// declared scale is negative or greater than the precision.
constexpr bool has_plain_modifier(Type type) {
  return type.typmod == no_typmod || type.typmod == (type.digits << 16 | type.scale) + 4;
}

}  // namespace asofdb
