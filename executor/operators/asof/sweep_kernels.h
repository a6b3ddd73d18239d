#pragma once

#include <span>

#include "executor/temporal/key_space.h"
#include "executor/temporal/time_order.h"

// The inner loops of a sweep. A plain merge of two irregular series mispredicts a branch for every
// left row, so these compare many right rows at once instead. Times ascend.
namespace asofdb {

// How many rows past the end of the right side's arrays the kernels read. Times there must be
// latest_ordinal; keys may be anything.
constexpr size_t sweep_overrun = 64;

// `count_preceding` reads no further than this beyond the last count that it gives.
constexpr uint32_t merge_window = 16;

// For each left time, how many right times are before it, or with `or_equal` not after it.
void count_preceding(std::span<const Ordinal> left, std::span<const Ordinal> right, bool or_equal,
                     uint32_t* counts);

// These replace each count in `matches` by the last right row before that position, or the first
// from it on, that has the left row's key; or else by what `closest` held for the key on entry.
// They leave in `closest` each key's last, or first, right row.
void match_backward(std::span<const KeyId> left, std::span<const KeyId> right,
                    std::span<uint32_t> closest, uint32_t* matches);
void match_forward(std::span<const KeyId> left, std::span<const KeyId> right,
                   std::span<uint32_t> closest, uint32_t* matches);

// The first row from `begin` on whose time equals the next row's, or else the number of rows.
size_t find_tie(std::span<const Ordinal> times, size_t begin);

}  // namespace asofdb
