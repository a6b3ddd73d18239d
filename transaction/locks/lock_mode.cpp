#include "transaction/locks/lock_mode.h"

#include <array>

#include "common/hash.h"

namespace asofdb {
namespace {

struct ModeFacts {
  std::string_view name;
  LockModes conflicts;  // the lowest bit is the first mode's
};

constexpr std::array<ModeFacts, lock_mode_count> mode_facts = {{
    {"AccessShareLock", 0b1000'0000},
    {"RowShareLock", 0b1100'0000},
    {"RowExclusiveLock", 0b1111'0000},
    {"ShareUpdateExclusiveLock", 0b1111'1000},
    {"ShareLock", 0b1110'1100},
    {"ShareRowExclusiveLock", 0b1111'1100},
    {"ExclusiveLock", 0b1111'1110},
    {"AccessExclusiveLock", 0b1111'1111},
}};

}  // namespace

LockModes conflicts_of(LockMode mode) {
  return mode_facts[static_cast<size_t>(mode)].conflicts;
}

bool covers(LockModes held, LockMode mode) {
  LockModes excluded = 0;
  for (size_t i = 0; i < mode_facts.size(); ++i) {
    if (held >> i & 1) excluded |= mode_facts[i].conflicts;
  }
  return (conflicts_of(mode) & ~excluded) == 0;
}

LockMode mode_of(RowLockStrength strength) {
  constexpr std::array modes = {LockMode::Reference, LockMode::RowShare,
                                LockMode::ExclusiveOfWriters, LockMode::Exclusive};
  return modes[static_cast<size_t>(strength)];
}

std::string_view lock_mode_name(LockMode mode) {
  return mode_facts[static_cast<size_t>(mode)].name;
}

LockTag name_lock_tag(Oid parent, std::string_view name) {
  return {LockTag::Kind::Name, parent, hash_bytes(name)};
}

}  // namespace asofdb
