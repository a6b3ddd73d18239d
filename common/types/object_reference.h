#pragma once

#include "common/type.h"

namespace asofdb {

// Whether it is regclass, regtype or the like, or an array of one.
constexpr bool refers_to_objects(Type type) {
  return type.id >= TypeId::RegClass && type.id <= TypeId::RegRole;
}

}  // namespace asofdb
