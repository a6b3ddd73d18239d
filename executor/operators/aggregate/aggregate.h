#pragma once

#include "executor/open_stream.h"

namespace asofdb {

Task<Stream> open_aggregate(const Aggregate& aggregate, OpenContext context);

}  // namespace asofdb
