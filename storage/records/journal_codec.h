#pragma once

#include "storage/records/store_state.h"

// The fields of a commit's record that concern incremental views. The decoders throw for values
// that make no sense.
namespace asofdb {

namespace stored {
class Commit;
class TableChange;
}  // namespace stored

void encode_views_and_journals(const TableChange& change, stored::TableChange& target);
void decode_views_and_journals(const stored::TableChange& source, TableChange& change);

void encode_subscriptions(const StoreCommit& commit, stored::Commit& target);
void decode_subscriptions(const stored::Commit& source, StoreCommit& commit);

}  // namespace asofdb
