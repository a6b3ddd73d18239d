#include "executor/ordered/count_rows.h"

#include <algorithm>
#include <atomic>

#include "catalog/context/catalog_context.h"
#include "common/async/scheduler.h"
#include "executor/scan/index_choice.h"
#include "executor/scan/row_selector.h"
#include "storage/table/sorted_rows.h"
#include "storage/table/table_cursor.h"
#include "storage/table/table_snapshot.h"

namespace asofdb {
namespace {

// A span of time cuts through a block at each end, and some more if rows came late.
constexpr size_t usual_cut_blocks = 8;

class RowCounter {
 public:
  RowCounter(const ScanFilters& filters, QueryContext& query) : filters_(filters), query_(query) {}

  // False if it cuts through so many blocks that a scan would do as well.
  Task<bool> add_whole_blocks(std::span<const TableVersion> versions) {
    for (size_t run = 0; run < run_count; ++run) {
      PartCursor parts(versions, static_cast<Run>(run), filters_.stored, TailPruning::On);
      while (const MarkedPart* part = parts.next()) {
        co_await add_part(*part, parts.version().columns());
        if (cut_.size() > usual_cut_blocks + whole_blocks_) co_return false;
        query_.check_in();
        co_await YieldPoint{query_.scheduler};
      }
    }
    co_return true;
  }

  Task<void> add_cut_blocks() {
    const size_t count = std::min(cut_.size() / 2, query_.scheduler.worker_count());
    if (count <= 1) co_return co_await count_in_cut_blocks();
    std::vector<Task<void>> workers;
    while (workers.size() < count) workers.push_back(count_in_cut_blocks());
    co_await when_all(query_.scheduler, std::move(workers));
  }

  uint64_t rows() const { return rows_; }
  size_t blocks_read() const { return cut_.size(); }

 private:
  template <typename Outcome>
  bool passes_all_tests(Outcome outcome_of) const {
    return std::ranges::all_of(filters_.stored, [&](const ColumnTest& test) {
      return outcome_of(test) == FilterOutcome::AllRows;
    });
  }

  Task<void> add_part(const MarkedPart& marked, const StoredColumnsPtr& columns) {
    const Part& part = *marked.part;
    if (passes_all_tests([&](const ColumnTest& test) {
          return test_stats(*test.filter, part.stats(column_at(*columns, test.column)),
                            part.row_count());
        })) {
      rows_ += marked.unmarked_rows();
      whole_blocks_ += part.shape().block_count;
      co_return;
    }
    const FooterPtr footer = co_await load_footer(part);
    for (uint32_t block = 0; block < part.shape().block_count; ++block) {
      Segment segment(marked, footer, block, columns);
      if (!may_match(segment, filters_.stored)) continue;
      if (passes_all_tests(
              [&](const ColumnTest& test) { return segment.test(test.column, *test.filter); })) {
        rows_ += segment.row_count() - segment.deleted().count();
        ++whole_blocks_;
      } else {
        cut_.push_back(std::move(segment));
      }
    }
  }

  Task<void> count_in_cut_blocks() {
    RowSelector selector(filters_, query_.functions);
    for (size_t next = next_cut_++; next < cut_.size(); next = next_cut_++) {
      const RowRange rows = rows_that_may_pass(cut_[next], filters_.stored);
      if (rows.size() > 0 && co_await selector.start(cut_[next], rows.begin, rows.end)) {
        rows_ += selector.marked_rows();
      }
      query_.check_in();
      co_await YieldPoint{query_.scheduler};
    }
  }

  const ScanFilters& filters_;
  QueryContext& query_;
  std::atomic<uint64_t> rows_ = 0;
  size_t whole_blocks_ = 0;
  std::vector<Segment> cut_;
  std::atomic<size_t> next_cut_ = 0;
};

// An index finds the few rows of a key faster than their blocks can be tested.
bool looks_up_keys(const Scan& scan, const ScanFilters& filters, const Catalog& catalog) {
  return std::ranges::any_of(filters.stored,
                             [&](const ColumnTest& test) {
                               const Type type = scan.table->columns[test.column].type;
                               return listed_values(*test.filter, type, SIZE_MAX).has_value();
                             }) &&
         choose_index(scan, filters, catalog);
}

}  // namespace

Task<std::optional<uint64_t>> try_count_rows(const Scan& scan, QueryContext& query) {
  const ScanFilters filters(scan, {}, {}, query.functions);
  if (!filters.residual.empty() ||
      looks_up_keys(scan, filters, query.functions.catalog->catalog())) {
    co_return std::nullopt;
  }
  const std::shared_ptr<const TableSnapshot> table = query.transaction.rows.of(scan);
  RowCounter counter(filters, query);
  if (!co_await counter.add_whole_blocks(co_await table->versions())) co_return std::nullopt;
  co_await counter.add_cut_blocks();
  OperatorStats& stats = query.stats.of(scan);
  stats.rows += counter.rows();
  stats.blocks_read += counter.blocks_read();
  stats.blocks_skipped += table->total(&RunTotals::blocks) - counter.blocks_read();
  co_return counter.rows();
}

}  // namespace asofdb
