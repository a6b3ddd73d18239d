#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "common/vector/vector.h"

// The hash by which PostgreSQL partitions. A dump names each row's partition, so ours must be the
// same, bit for bit.
namespace asofdb {

bool has_partition_hash(Type type);

// For each row of the key's columns.
std::vector<uint64_t> partition_hashes(std::span<const Vector> key, uint32_t rows);

}  // namespace asofdb
