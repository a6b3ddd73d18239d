#pragma once

#include <span>

#include "executor/temporal/key_space.h"

namespace asofdb {

// Where the right rows of one key go on into another piece.
struct PieceChanges {
  std::span<const uint32_t> rows;  // the first that the change applies to; they ascend
  const KeyId* keys;
  const uint32_t* pieces;
};

// How far past the last row `assign_pieces` reads keys and writes pieces.
constexpr size_t piece_overrun = 64;

// Gives each row the piece that `current` has for its key by then, and makes every change to
// `current`. Keys past the last row must index `current` too.
void assign_pieces(std::span<const KeyId> keys, PieceChanges changes, uint32_t* current,
                   uint32_t* pieces);

// Moves the pieces that are not 0 to the front, lists their rows, and returns how many there are.
uint32_t keep_rows_with_pieces(std::span<uint32_t> pieces, uint32_t* rows);

}  // namespace asofdb
