#pragma once

#include <memory>

#include "catalog/schema/definitions.h"

namespace asofdb {

// A copy to change, of any object but a virtual table.
std::shared_ptr<CatalogObject> copy_object(const CatalogObject& object);

}  // namespace asofdb
