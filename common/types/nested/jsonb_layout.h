#pragma once

#include <cstddef>

// Where the fields of a jsonb container start. jsonb.h describes them.
namespace asofdb {

constexpr size_t jsonb_depth_offset = 1;
constexpr size_t jsonb_count_offset = 3;
constexpr size_t jsonb_ends_offset = 7;

}  // namespace asofdb
