#pragma once

#include "catalog/schema/definitions.h"
#include "common/settings.h"

namespace asofdb {

// The reader's settings, but for those that can change a result: these are the ones that the view
// has recorded, as SHOW spells them, or else the built-in defaults.
Settings settings_of_view(const IncrementalOptions& view, Settings reader);

}  // namespace asofdb
