#pragma once

#include <string>
#include <string_view>

#include "server/ddl/ddl_context.h"

// TimescaleDB's storage parameters, which have the prefix `tsdb.` or `timescaledb.`, and the rest
// of what its scripts say about compression.
namespace asofdb {

bool is_hypertable_option(const pg::DefElem& option);
// Gives a notice for one that means nothing here, and refuses any other.
void note_ignored_hypertable_option(const Ddl& ddl, const pg::DefElem& option);
// Applies those among the options, to a table that is locked.
Task<void> set_hypertable_options(Ddl& ddl, Oid table, const NodeList& options);

// TimescaleDB takes a bare number for microseconds, unless the time is an integer.
std::string as_partition_interval(std::string text, Type time);
void note_all_is_compressed(const Ddl& ddl, std::string_view ignored);
Task<void> call_columnstore_policy(Ddl& ddl, std::string_view procedure);

}  // namespace asofdb
