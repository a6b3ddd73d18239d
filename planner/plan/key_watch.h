#pragma once

#include <cstdint>
#include <vector>

#include "common/type.h"

namespace asofdb {

// A change of rows that could break a foreign key. The table that has the constraint is the child,
// and the one that it refers to is the parent.
enum class KeyEvent : uint8_t {
  ParentDeleted,
  ParentUpdated,  // in the referenced columns
  ChildWritten,   // inserted, or updated in the constraint's columns
};

// Keys that a write must record, so that a foreign key can be enforced once the statement ends.
struct KeyWatch {
  KeyEvent event = KeyEvent::ChildWritten;
  Oid constraint = 0;
  Oid child = 0;
  Oid parent = 0;
  std::vector<uint32_t> columns;  // positions in the table that is written
  // MATCH FULL: a key that is partly NULL is recorded too.
  bool keeps_partial_keys = false;
  // ON UPDATE CASCADE: each old key is followed by the new one.
  bool keeps_new_key = false;
  // Only checks can wait. Actions and RESTRICT never do.
  bool is_deferrable = false;
  bool is_initially_deferred = false;
};

}  // namespace asofdb
