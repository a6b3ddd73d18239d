#pragma once

#include <memory>

#include "executor/operators/join/join_table.h"

namespace asofdb {

// Joins the rows with the table. They count as the node's result only if `yields_result`.
Stream probe_table(Stream stream, const std::shared_ptr<const JoinTable>& table,
                   bool yields_result);

// For a Single join.
SqlError second_match_error();

// For joins that yield only probe rows, which ask no more than whether each has a match.
std::shared_ptr<Operator> make_exists_probe(std::shared_ptr<const JoinTable> table);

// For all other joins, which visit each matching pair.
std::shared_ptr<Operator> make_pair_probe(std::shared_ptr<const JoinTable> table);

// The build rows that a join yields after the last probe, by whether they were matched.
std::shared_ptr<Source> make_build_rows_source(std::shared_ptr<const JoinTable> table);

}  // namespace asofdb
