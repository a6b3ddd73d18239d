#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "common/memory/arena.h"
#include "common/memory/buffer.h"
#include "common/vector/distinct_values.h"
#include "executor/ordered/ranking.h"
#include "storage/part/row_address.h"

namespace asofdb {

// The best rows that a search has found so far. A *group* is the rows that agree on some columns,
// named by their start in an index. A *probe* asks for the first rows of one group within a range
// of ranks: a scan has one for each group, and a join one for each left row. Not thread-safe.
class Leaders {
 public:
  // Each probe wants `count` rows. If `keeps_ties`, also all that tie with the last of them.
  Leaders(uint32_t count, bool keeps_ties, MemoryPool& memory);

  uint32_t count() const { return count_; }
  uint32_t probe_count() const { return probes_.size(); }

  // These return `null_row` for none.
  uint32_t first_probe_of(std::string_view start) const;
  uint32_t next_in_group(uint32_t probe) const { return probes_[probe].next_in_group; }
  // Probes are numbered from 0.
  uint32_t add_probe(std::string_view start, RankRange ranks);
  // Valid until a probe is added.
  std::string_view start_of(uint32_t probe) const { return starts_[probes_[probe].group].view(); }

  // The ranks of the rows that it still has a use for. The range only ever shrinks.
  RankRange wanted(uint32_t probe) const { return probes_[probe].wanted; }
  void close(uint32_t probe) { probes_[probe].wanted = no_ranks; }
  // For a row that passes every test, and has not been offered to this probe before.
  void offer(uint32_t probe, Rank rank, RowAddress address);

  size_t kept_rows() const { return kept_.size(); }
  // Appends the rows that lead, in any order and perhaps more than once.
  void append_rows(PodArray<RowAddress>& addresses);

 private:
  struct Probe {
    RankRange wanted;
    // The worst rank among its best `count_`, once it has that many.
    Rank cutoff;
    uint32_t group;
    uint32_t next_in_group;
  };

  struct KeptRow {
    Rank rank;
    RowAddress address;
    uint32_t probe;
  };

  void note_rank(uint32_t probe, Rank rank);
  void drop_beaten_rows();

  uint32_t count_;
  bool keeps_ties_;
  MemoryPool& memory_;
  DistinctValues<StringRef> starts_;
  Arena long_starts_;
  PodArray<uint32_t> first_probes_;
  PodArray<Probe> probes_;
  // For each probe, a heap of its best ranks, unless one is enough.
  std::vector<PodArray<Rank>> best_ranks_;
  PodArray<KeptRow> kept_;
  size_t kept_after_dropping_ = 0;
};

}  // namespace asofdb
