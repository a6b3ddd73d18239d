#pragma once

#include "common/type.h"

namespace asofdb {

// That a column or an expression is of a domain, or an array of one. Like a collation, this is no
// part of its Type, which is the domain's base type.
struct DomainUse {
  Oid oid = 0;  // zero for none
  bool is_array = false;

  Oid type_oid() const { return is_array ? array_oid_of(oid) : oid; }
  friend bool operator==(const DomainUse&, const DomainUse&) = default;
};

}  // namespace asofdb
