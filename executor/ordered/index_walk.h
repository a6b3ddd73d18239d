#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "executor/ordered/leading_search.h"
#include "executor/ordered/rank_cursor.h"
#include "storage/index/index_cursor.h"

namespace asofdb {

// Offers a search the rows of a part that its probes want, in the order of its index. Each round
// takes a few entries for many probes, tests their rows block by block, and leaves the probes whose
// rows were rejected for a larger round.
class IndexWalk {
 public:
  explicit IndexWalk(LeadingSearch& search);

  // False, with nothing offered, if the part has no sound file for the index.
  Task<bool> read_part(const RankedRows& part);

 private:
  // One probe's way through either the values or the NULLs of its group.
  struct Stretch {
    RankRange ranks;
    uint32_t probe;
    uint32_t passed_entries = 0;
    uint32_t offered_rows = 0;
    // Of the entry after those passed. Beyond all ranks if there is none.
    Rank next_rank = all_ranks.first;
  };

  Task<bool> list_stretches(const RankedRows& part);
  void add_stretches(uint32_t probe, const RankedRows& part);
  bool seek_first(IndexCursor& cursor, std::string_view start, RankRange ranks);
  void take_entries(IndexCursor& cursor, const PartMarks& deleted, uint32_t count, Stretch& stretch,
                    uint32_t number);
  Task<bool> run_round(const RankedRows& part, std::span<Stretch> stretches, uint32_t count);
  Task<void> offer_entries(const RankedRows& part, std::span<Stretch> stretches);
  Task<void> close_rejected_groups(const Segment& segment, std::span<const RankedRow> entries);
  bool is_done(const Stretch& stretch) const;

  LeadingSearch& search_;
  KeyShape shape_;
  // Those that the entries taken do not pass for sure.
  ColumnTests tests_;
  // The filters that reject whole groups, if the groups are not known in advance and there are any.
  std::optional<ScanFilters> group_filters_;
  std::optional<RowSelector> group_selector_;
  // The groups of some part, none of which wanted any row from there on.
  std::shared_ptr<const KeyStarts> settled_starts_;

  std::vector<Stretch> stretches_;
  // With their positions as rows.
  std::vector<RankedRow> entries_;
  std::string key_buffer_;
};

}  // namespace asofdb
