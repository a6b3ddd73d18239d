#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "executor/operators/aggregate/group_table.h"
#include "executor/rows/partitioned_spill.h"

namespace asofdb {

// A parallel GROUP BY. Each worker fills a table of its own, and these are merged one hash
// partition at a time as the groups are read. When memory is short the tables stop growing, and
// further rows wait on disk for their partition's turn. If the keys come in order, nothing is
// hashed and the tables are merged by ranges of keys.
class HashGrouping : public std::enable_shared_from_this<HashGrouping> {
 public:
  // One kind of input.
  struct Inlet {
    GroupFeed feed;
    // Whether some of the calls keep their input in their states.
    bool collects;
    std::shared_ptr<PartitionedSpill> spill;
  };

  // One worker's way in. Its last call must be `flush`. If it is the inlet's only writer, each
  // group takes its rows in order.
  class Writer {
   public:
    Writer(HashGrouping& grouping, Inlet& inlet);

    // For a worker that has this many writers, which must share its room for working arrays.
    void set_writer_count(size_t count);
    void add(const Batch& batch);
    bool needs_pause() const {
      if (spill_ != nullptr) return waiting_.bytes() >= write_bytes_;
      return awaiting_hashing_.has_value() || table_.needs_growth();
    }
    Task<void> pause();
    Task<void> flush();

   private:
    HashGrouping& grouping_;
    Inlet& inlet_;
    GroupTable& table_;
    PartitionedSpill* spill_ = nullptr;  // set once the table is full
    size_t write_bytes_ = 0;
    BatchList waiting_;
    std::optional<Batch> awaiting_hashing_;  // the first that the table cannot take in order
  };

  HashGrouping(GroupShape shape, OperatorContext context);

  Inlet& add_inlet(GroupFeed feed);
  // Thread-safe. Its rows count as coming after those of earlier tables.
  GroupTable& add_table();
  // The groups, after the last row has been added.
  Task<std::shared_ptr<Source>> open_groups();

 private:
  class MergeSource;

  PartitionedSpill& spill_of(Inlet& inlet);
  uint32_t cached_partition_bits() const;
  size_t bytes_to_collect(uint32_t partition) const;
  size_t merge_workers(uint32_t partition_bits) const;
  Task<std::unique_ptr<GroupTable>> merge(uint32_t partition) const;
  Task<void> add_spilled(const PartitionedSpill& spill, uint32_t partition, const GroupFeed& feed,
                         GroupTable& table) const;

  const GroupShape shape_;
  const OperatorContext context_;
  std::list<Inlet> inlets_;
  size_t merge_budget_ = 0;  // for what the partitions that are being merged collect
  std::mutex mutex_;
  MemoryCharge overhead_;
  std::vector<std::unique_ptr<GroupTable>> tables_;
};

}  // namespace asofdb
