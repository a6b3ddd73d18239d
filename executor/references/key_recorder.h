#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "executor/pipeline/query_context.h"
#include "functions/expr/evaluator.h"
#include "planner/plan/modify_node.h"

namespace asofdb {

class ChangedKeys;

// Puts the keys that a Modify node watches into its transaction's KeyQueue. Batches have all the
// table's columns.
class KeyRecorder {
 public:
  KeyRecorder(const Modify& node, QueryContext& query);

  bool empty() const { return watches_.empty(); }

  Task<void> inserted(Batch rows);
  Task<void> updated(Batch old_rows, Batch rows);
  Task<void> deleted(Batch old_rows);
  // To other partitions. That is an update for who refers to an ancestor, and else a deletion.
  Task<void> moved_out(Batch old_rows, Batch rows);

 private:
  struct Watch {
    const KeyWatch& definition;
    // These read a key, and for `has_changed` another after it.
    Evaluator is_set;
    Evaluator has_changed;
    std::shared_ptr<ChangedKeys> keys;
  };

  Task<void> record_all(KeyEvent event, Batch rows);
  Task<void> record_changed(Watch& watch, const Batch& old_rows, const Batch& rows);
  Task<void> record(Watch& watch, Batch keys);

  QueryContext& query_;
  Oid table_;
  std::vector<Watch> watches_;
};

}  // namespace asofdb
