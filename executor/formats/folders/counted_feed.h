#pragma once

#include <cstdint>
#include <memory>

#include "executor/formats/copy_progress.h"
#include "executor/formats/file_format.h"

namespace asofdb {

// The same parts, adding their rows and their share of `file_size` to `progress`, which must
// outlive them.
std::unique_ptr<PartFeed> counted(std::unique_ptr<PartFeed> feed, uint64_t file_size,
                                  CopyProgress& progress);

}  // namespace asofdb
