#include "storage/table/partition_list.h"

#include <map>

#include "storage/part/stored_part.h"
#include "storage/table/partitions.h"

namespace asofdb {
namespace {

class PartitionLister {
 public:
  explicit PartitionLister(const TableVersion& table) : table_(table), partitions_(table) {}

  void add(const MarkedPart& entry) {
    if (add_if_in_one(partitions_.times_of(*entry.part))) return;
    const StoredPart* stored = entry.part->stored();
    const FooterPtr footer = stored ? stored->read_footer() : nullptr;
    for (uint32_t block = 0; block < entry.part->shape().block_count; ++block) {
      const Segment segment(entry, footer, block, table_.columns());
      if (segment.deleted().count() == segment.row_count()) continue;
      if (add_if_in_one(time_bounds(segment.stats(partitions_.column())))) continue;
      ColumnDataPtr times = segment.cached(partitions_.column());
      if (!times) {
        const size_t position = *find_column(*stored->columns(), table_.partitioning()->column);
        times = stored->read_column(*footer, block, position, nullptr);
      }
      for (const int64_t time : times_in(times->gather(segment.live_rows()))) add(time);
    }
  }

  std::vector<TimeBounds> found() const {
    std::vector<TimeBounds> all;
    all.reserve(by_last_.size());
    for (const auto& [last, first] : by_last_) all.push_back({first, last});
    return all;
  }

 private:
  void add(int64_t time) {
    const auto known = by_last_.lower_bound(time);
    if (known == by_last_.end() || time < known->second) add_if_in_one({time, time});
  }

  bool add_if_in_one(TimeBounds times) {
    const TimeBounds partition = partitions_.at(times.first);
    if (times.last <= partition.last) by_last_.emplace(partition.last, partition.first);
    return times.last <= partition.last;
  }

  const TableVersion& table_;
  Partitions partitions_;
  std::map<int64_t, int64_t> by_last_;
};

}  // namespace

std::vector<TimeBounds> list_partitions(std::span<const TableVersion> versions) {
  PartitionLister lister(versions.front());
  for (const TableVersion& version : versions) {
    for (const auto& [id, entry] : version.parts()) lister.add(entry);
  }
  return lister.found();
}

}  // namespace asofdb
