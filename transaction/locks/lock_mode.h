#pragma once

#include <compare>
#include <cstdint>
#include <string_view>

#include "catalog/schema/row_lock.h"
#include "common/async/cancellation.h"
#include "common/type.h"

namespace asofdb {

// PostgreSQL's eight modes, in its order and with its conflicts. Readers take no lock.
enum class LockMode : uint8_t {
  Reference,  // ACCESS SHARE: the object must go on existing as it is
  RowShare,   // FOR UPDATE and the other locking clauses
  Write,      // ROW EXCLUSIVE: whatever adds, changes or deletes rows
  ShareUpdateExclusive,
  Share,  // nobody else may write
  ShareRowExclusive,
  ExclusiveOfWriters,  // EXCLUSIVE
  Exclusive,           // ACCESS EXCLUSIVE: DDL
};
constexpr int lock_mode_count = 8;

// A bit for each LockMode.
using LockModes = uint8_t;
constexpr LockModes mode_bit(LockMode mode) {
  return 1 << static_cast<int>(mode);
}
LockModes conflicts_of(LockMode mode);
// Whether holding these modes excludes all that `mode` does.
bool covers(LockModes held, LockMode mode);
// The modes that conflict with each other as the strengths do.
LockMode mode_of(RowLockStrength strength);
// As pg_locks spells it.
std::string_view lock_mode_name(LockMode mode);

// What ends a wait for a lock, besides a deadlock (40P01).
struct LockWait {
  Cancellation* cancellation = nullptr;
  int64_t timeout_ms = 0;  // 55P03; zero means none
  bool no_wait = false;    // 55P03
};

using TransactionId = uint64_t;
// A session. Its transaction's locks are its own, so that one search finds every deadlock.
using LockOwner = uint64_t;

// What a lock is on.
struct LockTag {
  enum class Kind : uint8_t {
    Object,         // `scope`
    Name,           // the hash of a name under the parent `scope`
    Row,            // a row id in the table `scope`
    KeyOwner,       // held while the unique keys claimed under this number may yet be undone
    Serialization,  // held on the stored table `scope` while a serializable transaction commits
    Advisory,       // a bigint in the database `scope`
    AdvisoryPair,   // two integers there
  };

  constexpr LockTag(Oid object) : kind(Kind::Object), scope(object) {}
  constexpr LockTag(Kind tag_kind, Oid tag_scope, uint64_t tag_key = 0)
      : kind(tag_kind), scope(tag_scope), key(tag_key) {}
  friend auto operator<=>(const LockTag&, const LockTag&) = default;

  Kind kind;
  Oid scope;
  uint64_t key = 0;
};

// Two names may share a tag, which only makes one creator wait for the other.
LockTag name_lock_tag(Oid parent, std::string_view name);
constexpr LockTag key_owner_lock_tag(uint64_t owner) {
  return {LockTag::Kind::KeyOwner, 0, owner};
}

}  // namespace asofdb
