#include "executor/ordered/leading_search.h"

#include <algorithm>

#include "catalog/schema/definitions.h"
#include "common/async/scheduler.h"
#include "executor/ordered/block_walk.h"
#include "executor/ordered/index_walk.h"
#include "executor/ordered/rank_cursor.h"
#include "executor/scan/index_choice.h"
#include "storage/table/table_cursor.h"
#include "storage/table/table_snapshot.h"

namespace asofdb {
namespace {

// An eighth of the time of a scan that only tests each row, or of a few blocks.
int64_t budget_for(const TableSnapshot& table, const QueryContext& query) {
  const uint64_t rows = table.live_rows() / (8 * query.scheduler.worker_count());
  return search_cost::tested_row * std::max<int64_t>(rows, int64_t{4} * max_block_rows);
}

// The rows that a probe asks for are worth finding whatever the table's size.
int64_t budget_for_probe(uint32_t count) {
  return 16 * search_cost::index_seek + 4 * search_cost::index_entry * count;
}

// Such a part's blocks hardly overlap, and reading one in order is far cheaper than an index.
Task<bool> is_nearly_sorted(const RankedRows& part, uint32_t column) {
  RankedRows first = part;
  first.footer = co_await load_footer(*part.part->part);
  first.block = 0;
  const ColumnStats stats = first.segment().stats(column);
  co_return stats.is_sorted || stats.near_order != nullptr;
}

}  // namespace

LeadingSearch::LeadingSearch(const Scan& searched, const ScanFilters& scan_filters,
                             const LeadingOrder& leading_order, uint32_t count,
                             SearchPath search_path, OperatorContext context)
    : scan(searched),
      filters(scan_filters),
      order(leading_order),
      path(std::move(search_path)),
      work(context),
      table(work.query.transaction.rows.of(scan)),
      ranking(scan.table->columns[order.column].type, order.descending, order.nulls_first),
      leaders(count, order.keeps_ties || !ranking.is_exact(), work.memory()),
      selector(filters, work.query.functions),
      budget(budget_for(*table, work.query)) {
  for (const auto& [column, filter] : filters.stored) {
    if (column == order.column) ranks = ranks.within(ranking.passing(*filter));
  }
}

uint32_t LeadingSearch::add_probe(std::span<const Vector> keys, uint32_t row, RankRange wanted) {
  spell_key_start(keys, row, spelled_);
  wanted = wanted.within(ranks);
  const uint32_t same_group = leaders.first_probe_of(spelled_);
  if (shares_probes && same_group != null_row && leaders.wanted(same_group) == wanted) {
    return same_group;
  }
  budget += budget_for_probe(leaders.count());
  return open_probes.emplace_back(leaders.add_probe(spelled_, wanted));
}

uint32_t LeadingSearch::probe_for(std::string_view start) {
  const uint32_t known = leaders.first_probe_of(start);
  if (known != null_row || !discovers_groups) return known;
  budget += budget_for_probe(leaders.count());
  return open_probes.emplace_back(leaders.add_probe(start, ranks));
}

Task<void> LeadingSearch::offer(const Segment& segment, std::vector<RankedRow>& rows) {
  budget -= search_cost::offered_row * std::ssize(rows);
  if (probe_test && !rows.empty()) co_await probe_test(segment, rows);
  if (rows.empty()) co_return;
  found_->segments.try_emplace(segment.address(), segment);
  for (const RankedRow& row : rows) leaders.offer(row.probe, row.rank, segment.address(row.row));
  // It cannot spill, as the operators above a scan can.
  constexpr size_t parts_of_share = 16;
  if (work.memory().used() > work.query.memory_share() / parts_of_share) budget = -1;
}

void LeadingSearch::note_read(const Segment& segment) {
  if (blocks_read_.insert(segment.address()).second) ++work.stats.blocks_read;
}

Rank LeadingSearch::last_wanted_from(Rank first) {
  Rank last = discovers_groups ? ranks.last : no_ranks.last - 1;
  std::erase_if(open_probes, [&](uint32_t probe) {
    const RankRange wanted = leaders.wanted(probe).within({first, all_ranks.last});
    if (!wanted.empty()) last = std::max(last, wanted.last);
    return wanted.empty();
  });
  return last;
}

Task<bool> LeadingSearch::look_up_in(const MarkedPart& part, const TableVersion& version,
                                     IndexLookup& lookup, BlockWalk& blocks) {
  const auto positions = co_await look_up(part.part, lookup, version.columns());
  if (!positions) co_return false;
  used_index = lookup.index.get();
  const FooterPtr footer = positions->empty() ? nullptr : co_await load_footer(*part.part);
  for (auto position = positions->begin(); position != positions->end();) {
    const Segment segment(part, footer, block_at(*position), version.columns());
    std::vector<uint32_t> rows;
    for (; position != positions->end() && block_at(*position) == segment.block(); ++position) {
      rows.push_back(row_at(*position));
    }
    co_await blocks.read_rows(segment, std::move(rows));
  }
  co_return true;
}

Task<bool> LeadingSearch::run(FoundRows& found, IndexLookup* lookup) {
  found_ = &found;
  RankRange wanted = discovers_groups ? ranks : no_ranks;
  for (const uint32_t probe : open_probes) {
    wanted.first = std::min(wanted.first, leaders.wanted(probe).first);
    wanted.last = std::max(wanted.last, leaders.wanted(probe).last);
  }
  RankCursor cursor(co_await table->versions(), filters.stored, order.column, ranking, wanted);
  BlockWalk blocks(*this);
  std::optional<IndexWalk> index;
  if (path.index) index.emplace(*this);
  while (const std::optional<RankedRows> next = cursor.next(wanted.last)) {
    if (last_wanted_from(next->ranks.first) < next->ranks.first) break;
    if (next->block) {
      co_await blocks.read_block(next->segment(), next->ranks);
    } else if (!lookup || !co_await look_up_in(*next->part, *next->version, *lookup, blocks)) {
      const bool uses_index =
          index && (!path.keys.empty() || !co_await is_nearly_sorted(*next, order.column));
      if (!uses_index || !co_await index->read_part(*next)) co_await cursor.add_blocks(*next);
    }
    if (has_given_up()) co_return false;
    wanted.last = last_wanted_from(next->ranks.first);
    work.query.check_in();
    co_await YieldPoint{work.query.scheduler};
  }
  work.stats.blocks_skipped += table->total(&RunTotals::blocks) - blocks_read_.size();
  work.stats.set_strategy(used_index ? index_strategy(*scan.table, *used_index) : "bounds");
  leaders.append_rows(found.addresses);
  co_return true;
}

}  // namespace asofdb
