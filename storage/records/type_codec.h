#pragma once

#include "common/type.h"

// A type as the log, the manifest and the catalog's records hold it.
namespace asofdb {

namespace stored {
class Type;
}

void encode_type(Type type, stored::Type& target);
// Throws XX001.
Type decode_type(const stored::Type& source);

}  // namespace asofdb
