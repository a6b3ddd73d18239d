#pragma once

#include "catalog/schema/definitions.h"
#include "storage/records/store_state.h"

namespace asofdb {

// For any object but a virtual table.
RecordChange encode_object(const CatalogObject& object);
// The change must have contents. Throws XX001.
ObjectPtr decode_object(const RecordChange& record);

}  // namespace asofdb
