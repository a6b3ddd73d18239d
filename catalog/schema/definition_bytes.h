#pragma once

#include <cstddef>

#include "catalog/schema/definitions.h"

namespace asofdb {

// An estimate of the memory that a definition takes. It covers the parts whose size is up to the
// user.
size_t definition_bytes(const CatalogObject& object);

}  // namespace asofdb
