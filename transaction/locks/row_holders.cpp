#include "transaction/locks/row_holders.h"

#include <algorithm>

namespace asofdb {
namespace {

// A holding, with its share of the map and of its owner's list.
constexpr size_t holding_bytes = 192;

uint16_t row_in_page(uint64_t id) {
  return id % PageRows::size;
}

}  // namespace

RowHolders::Holding& RowHolders::holding_of(LockOwner owner, RowIdPage page, LockMode mode) {
  std::vector<Holding>& holdings = pages_[page];
  for (Holding& holding : holdings) {
    if (holding.owner == owner && holding.mode == mode) return holding;
  }
  Account& account = accounts_.try_emplace(owner, memory_).first->second;
  account.pages.push_back(page);
  account.bytes += holding_bytes;
  return holdings.emplace_back(owner, mode);
}

// Stops at the first id of another page, too.
size_t RowHolders::grant_in_page(LockOwner owner, RowIdPage page, std::span<const uint64_t> ids,
                                 LockMode mode, RowGrants* grants) {
  PageRows& held = holding_of(owner, page, mode).rows;
  std::vector<const PageRows*> rivals;
  for (const Holding& holding : pages_[page]) {
    if (holding.conflicts_with(owner, mode)) rivals.push_back(&holding.rows);
  }
  PageRows* const granted = grants ? &(*grants)[{page, mode}] : nullptr;
  const size_t bytes_before = held.byte_size();
  size_t count = 0;
  for (; count < ids.size() && ids[count] / PageRows::size == page.number; ++count) {
    const uint16_t row = row_in_page(ids[count]);
    if (std::ranges::any_of(rivals, [&](const PageRows* rival) { return rival->contains(row); })) {
      break;
    }
    if (held.add(row) && granted) granted->add(row);
  }
  accounts_.at(owner).bytes += held.byte_size() - bytes_before;
  return count;
}

size_t RowHolders::grant(LockOwner owner, Oid table, std::span<const uint64_t> ids, LockMode mode,
                         RowGrants* grants) {
  size_t count = 0;
  while (count < ids.size()) {
    const size_t more =
        grant_in_page(owner, RowIdPage::of(table, ids[count]), ids.subspan(count), mode, grants);
    if (more == 0) break;
    count += more;
  }
  return count;
}

std::vector<LockOwner> RowHolders::blockers(LockOwner owner, Oid table, uint64_t id,
                                            LockMode mode) const {
  std::vector<LockOwner> owners;
  const auto found = pages_.find(RowIdPage::of(table, id));
  if (found == pages_.end()) return owners;
  for (const Holding& holding : found->second) {
    if (holding.conflicts_with(owner, mode) && holding.rows.contains(row_in_page(id))) {
      owners.push_back(holding.owner);
    }
  }
  return owners;
}

void RowHolders::charge(LockOwner owner) {
  const auto found = accounts_.find(owner);
  if (found != accounts_.end()) found->second.charge.resize(found->second.bytes);
}

void RowHolders::release(LockOwner owner, const RowGrants& grants) {
  for (const auto& [place, rows] : grants) {
    PageRows& held = holding_of(owner, place.first, place.second).rows;
    const size_t bytes_before = held.byte_size();
    held.remove(rows);
    Account& account = accounts_.at(owner);
    account.bytes += held.byte_size() - bytes_before;
    account.charge.resize(std::min(account.bytes, account.charge.bytes()));
  }
}

bool RowHolders::release_all(LockOwner owner) {
  const auto account = accounts_.extract(owner);
  if (!account) return false;
  for (const RowIdPage page : account.mapped().pages) {
    const auto found = pages_.find(page);
    if (found == pages_.end()) continue;
    std::erase_if(found->second, [&](const Holding& holding) { return holding.owner == owner; });
    if (found->second.empty()) pages_.erase(found);
  }
  return true;
}

}  // namespace asofdb
