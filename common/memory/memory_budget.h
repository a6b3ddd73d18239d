#pragma once

#include <cstddef>

// Who gets what share of `memory_limit`. Every fraction of the limit is named here, and nowhere
// else. The shares are ceilings rather than reservations, so they add up to more than one: all
// draw on the server's MemoryPool, which alone refuses memory once the limit is reached.
namespace asofdb::budget {

struct Share {
  size_t numerator;
  size_t denominator;

  constexpr size_t of(size_t bytes) const { return bytes / denominator * numerator; }
};

// ---- Of the machine's memory

// The process may be a quarter larger than its limit, so this much can fill the machine.
constexpr Share default_limit{4, 5};

// ---- Of the limit: storage

// Decoded columns of blocks.
constexpr Share block_cache{3, 4};
// The cache gives memory back once this much is in use, so that it is never what fills the last
// of the limit.
constexpr Share cache_gives_way{7, 8};
// Committed rows in the tails of all tables. The largest are sealed from half of it on, and past it
// writers wait.
constexpr Share unsealed_rows{1, 8};
// The log between checkpoints, since recovery reads each of its files whole.
constexpr Share log_to_replay{1, 4};
// The values of one block. Several workers and jobs must be able to hold a few each.
constexpr Share one_block{1, 32};
// The blocks that all seals and merges hold.
constexpr Share table_jobs{1, 3};
// The keys that all builds of indexes are sorting.
constexpr Share index_sorts{1, 8};
// The unique keys that one transaction has claimed in one table. Past it, they go to disk.
constexpr Share claimed_keys{1, 64};
// All the blocks that one statement is encoding or writing.
constexpr Share blocks_being_written{1, 8};

// ---- Of the limit: objects that outlive a query

// The definitions in the catalog, and separately those of open transactions.
constexpr Share definitions{1, 4};
// Named statements, portals and cursors, of all sessions.
constexpr Share named_objects{1, 4};
// Of that share. A kept plan only saves time, so it leaves the rest to the statements themselves.
constexpr Share kept_plans{1, 2};

// ---- Of the limit: queries

// What all queries together may hold before they must queue for memory.
constexpr Share allowances{1, 8};
// The least that is set aside for a query that leaves the queue, so up to four run at once.
constexpr Share least_claim{1, 4};
// Of the least claim: the least that a query is told to plan for, however crowded the server.
constexpr Share least_query_share{1, 4};
// Of the least claim: nothing spills below this, so a query that stays there wants no more.
constexpr Share content_query{1, 8};
// Rows that wait for their clients. Past it, workers stop running ahead.
constexpr Share unread_results{1, 8};
// The time slices that the workers of an ASOF join hold. They fit in the least query share.
constexpr Share asof_slices{1, 16};
// The row group that a Parquet writer is gathering and encoding.
constexpr Share parquet_row_group{1, 4};
// The rows that COPY with PARTITION_BY gathers before it writes a file for each partition.
constexpr Share partitioned_export{1, 8};

// ---- Of one query's share, which the MemoryQueue sets

// What one operator holds before it spills.
constexpr Share one_operator{1, 4};
// A query that holds this much is short of memory,
constexpr Share query_is_short{1, 2};
// and then each of its operators spills at this.
constexpr Share one_operator_when_short{1, 16};
// Rows that an operator's workers gather for one write to hash partitions on disk.
constexpr Share spill_buffers{1, 32};
// The runs that an ASOF join's workers are dividing by time.
constexpr Share asof_runs{1, 16};
// The working arrays of all the hash tables of one aggregation, of which a CUBE has thousands.
constexpr Share grouping_scratch{1, 8};
// Rows that wait for earlier ones before they are written to a table.
constexpr Share rows_awaiting_order{1, 8};

// ---- Of the limit, and on top of it: no pool is charged for these

// Freed large buffers that are kept for reuse,
constexpr Share freed_buffers{1, 8};
// and the same while the process is larger than the limit.
constexpr Share freed_buffers_when_short{1, 32};
// The rest of the heap that is resident and not charged. Past it, freed memory goes straight back
// to the kernel.
constexpr Share uncharged{1, 8};
// What a thread allocates or frees between two checks of the process's size.
constexpr Share between_size_checks{1, 128};

}  // namespace asofdb::budget
