#pragma once

#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "common/memory/memory_pool.h"
#include "transaction/locks/lock_mode.h"
#include "transaction/locks/page_rows.h"

namespace asofdb {

struct RowIdPage {
  Oid table;
  uint64_t number;

  static RowIdPage of(Oid table, uint64_t row_id) { return {table, row_id / PageRows::size}; }
  friend auto operator<=>(const RowIdPage&, const RowIdPage&) = default;
};

// Row locks that were granted since some point, so that a rollback to it can free just those.
using RowGrants = std::map<std::pair<RowIdPage, LockMode>, PageRows>;

// Who has locked which rows, by their ids. It is a part of the LockManager, whose mutex guards it.
class RowHolders {
 public:
  explicit RowHolders(MemoryPool& memory) : memory_(memory) {}

  // Grants the rows in order, up to the first that another holds in a conflicting mode, and returns
  // how many that were. Those that the owner lacked are added to `grants`, unless that is null.
  size_t grant(LockOwner owner, Oid table, std::span<const uint64_t> ids, LockMode mode,
               RowGrants* grants);
  std::vector<LockOwner> blockers(LockOwner owner, Oid table, uint64_t id, LockMode mode) const;
  // Charges for what the owner holds. Throws 53200.
  void charge(LockOwner owner);

  void release(LockOwner owner, const RowGrants& grants);
  // False if it had none.
  bool release_all(LockOwner owner);

 private:
  struct Holding {
    LockOwner owner;
    LockMode mode;
    PageRows rows;

    bool conflicts_with(LockOwner other, LockMode wanted) const {
      return owner != other && (conflicts_of(wanted) & mode_bit(mode)) != 0;
    }
  };
  struct Account {
    explicit Account(MemoryPool& memory) : charge(memory) {}

    std::vector<RowIdPage> pages;
    size_t bytes = 0;
    MemoryCharge charge;
  };

  Holding& holding_of(LockOwner owner, RowIdPage page, LockMode mode);
  size_t grant_in_page(LockOwner owner, RowIdPage page, std::span<const uint64_t> ids,
                       LockMode mode, RowGrants* grants);

  MemoryPool& memory_;
  std::map<RowIdPage, std::vector<Holding>> pages_;
  std::unordered_map<LockOwner, Account> accounts_;
};

}  // namespace asofdb
