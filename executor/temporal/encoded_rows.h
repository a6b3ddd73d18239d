#pragma once

#include <memory>

#include "executor/temporal/range_runs.h"

namespace asofdb {

// Turns a stream from `open_side` into gathered rows, as it goes. `columns` are one of the setup's
// sides. The ends of intervals become ordinals. Rows that can match nothing stay only with
// `keeps_unmatched`.
void append_encoding(Stream& stream, std::shared_ptr<const RangeSetup> setup,
                     const SideColumns& columns, bool keeps_unmatched);

}  // namespace asofdb
