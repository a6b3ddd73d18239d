#pragma once

#include <cstdint>

// What a statement asks for when it locks rows.
namespace asofdb {

// From the weakest. Each lists those that it must wait for.
enum class RowLockStrength : uint8_t {
  KeyShare,     // the row and its unique keys must stay: Update
  Share,        // the row must stay as it is: NoKeyUpdate, Update
  NoKeyUpdate,  // an UPDATE that leaves the unique keys alone: all but KeyShare
  Update,       // any other UPDATE, and DELETE: all
};

// What to do about a row that another transaction has locked. Where a query asks for several, the
// last of them counts.
enum class IfLocked : uint8_t { Wait, Skip, Fail };

}  // namespace asofdb
