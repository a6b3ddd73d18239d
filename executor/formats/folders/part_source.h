#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "executor/formats/file_format.h"
#include "executor/pipeline/pipeline.h"

namespace asofdb {

// Thread-safe, and may block.
using FeedOpener = std::function<std::unique_ptr<PartFeed>(size_t file)>;

// The parts of some files in order, each a morsel. While one worker cuts a part from the current
// file, idle ones open and decompress the next few, so at most one file for each worker is open.
std::shared_ptr<Source> make_part_source(size_t file_count, FeedOpener open, QueryContext& query);

}  // namespace asofdb
