#pragma once

#include "storage/records/store_state.h"

// What commits do to journals. Recovery replays it, so a journal needs no log records of its own.
namespace asofdb {

// `before` and `after` are the table on either side of the change. It has journals.
void journal_change(const TableChange& change, const TableVersion& before, uint64_t commit,
                    TableVersion& after);

// Starts, trims and ends journals as the commit subscribes, stores and drops views. Its table
// changes have been applied, and its dropped tables are still there.
void update_journal_readers(const StoreCommit& commit, StoreState& state);

// For a start: forgets the readers whose creation never committed.
void forget_missing_readers(StoreState& state);

}  // namespace asofdb
