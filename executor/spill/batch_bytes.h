#pragma once

#include <cstddef>
#include <vector>

#include "common/memory/buffer.h"
#include "common/vector/vector.h"

// Batches as bytes that only this process reads back.
namespace asofdb {

// Keeps the size of `out` a multiple of 16.
void append_batch_bytes(const Batch& batch, PodArray<std::byte>& out);

// The vectors point into `bytes`, and keep it alive.
std::vector<Batch> batches_from_bytes(Buffer bytes);

}  // namespace asofdb
