#include "executor/scan/scan.h"

#include "catalog/context/catalog_context.h"
#include "executor/scan/index_choice.h"
#include "executor/scan/row_selector.h"
#include "executor/scan/scan_morsels.h"
#include "storage/table/row_splicer.h"
#include "storage/table/table_snapshot.h"

namespace asofdb {
namespace {

// A look-up finds few rows, by testing encoded values, and so has little to do for each that it
// reads.
constexpr double max_look_up_rows = 16;

class ScanSource final : public Source {
 public:
  ScanSource(const Scan& scan, std::vector<ScanColumn> columns, const OpenContext& context)
      : query_(context.query),
        stats_(query_.stats.of(scan)),
        table_(query_.transaction.rows.of(scan)),
        filters_(scan, {}, context.filters, query_.functions),
        columns_(std::move(columns)),
        is_look_up_(scan.estimated_rows <= max_look_up_rows && !filters_.stored.empty() &&
                    filters_.residual.empty()),
        index_lookup_(choose_index(scan, filters_, query_.functions.catalog->catalog())) {
    if (index_lookup_) stats_.set_strategy(index_strategy(*scan.table, *index_lookup_->index));
  }

  const std::vector<ScanColumn>& columns() const { return columns_; }

  Task<void> start() {
    const uint32_t worker_rows = query_.batch_rows() * (is_look_up_ ? 32 : 2);
    const std::span<const TableVersion> versions = co_await table_->versions();
    co_await morsels_
        .emplace(versions, filters_.stored, index_lookup_ ? &*index_lookup_ : nullptr, worker_rows,
                 query_.scheduler, stats_)
        .start();
  }
  size_t max_workers() const override { return morsels_->max_workers(); }
  std::unique_ptr<SourceReader> open() override { return std::make_unique<Reader>(*this); }

 private:
  class Reader final : public SourceReader {
   public:
    explicit Reader(ScanSource& source)
        : source_(source),
          selector_(source.filters_, source.query_.functions,
                    source.index_lookup_ ? &source.index_lookup_->further_tests : nullptr) {}

    Task<std::optional<MorselIndex>> next_morsel() override {
      std::optional<ScanMorsel> morsel = co_await source_.morsels_->claim();
      if (!morsel) co_return std::nullopt;
      IdSpan& span = morsel->span;
      splicer_.reset();
      if (!span.side.empty()) co_await open_splicer(span.side);
      has_main_rows_ = span.main && co_await selector_.start(*span.main, span.begin, span.end);
      if (has_main_rows_) columns_ = co_await load_columns(*span.main, source_.columns_);
      if (has_main_rows_ && splicer_) columns_.push_back(co_await span.main->load(row_id_column));
      co_return morsel->index;
    }

    std::optional<Batch> next_batch() override {
      if (!splicer_) return next_main_batch();
      std::optional<Batch> batch =
          splicer_->next(source_.query_.batch_rows(), [this] { return next_main_batch(); });
      if (batch) batch->columns.pop_back();
      return batch;
    }

   private:
    Task<void> open_splicer(std::vector<SideRows>& side) {
      for (auto& [segment, rows] : side) co_await selector_.keep_passing(segment, rows);
      std::vector<uint32_t> columns;
      for (const ScanColumn& column : source_.columns_) columns.push_back(column.index);
      columns.push_back(row_id_column);
      splicer_ = co_await RowSplicer::open(side, columns);
    }

    std::optional<Batch> next_main_batch() {
      while (has_main_rows_) {
        const std::optional<Selection> selection = selector_.next(source_.query_.batch_rows());
        has_main_rows_ = selection.has_value();
        if (selection && selection->count > 0) return read_selection(columns_, *selection);
      }
      return std::nullopt;
    }

    ScanSource& source_;
    RowSelector selector_;
    bool has_main_rows_ = false;
    std::vector<ColumnDataPtr> columns_;
    std::optional<RowSplicer> splicer_;
  };

  QueryContext& query_;
  OperatorStats& stats_;
  std::shared_ptr<const TableSnapshot> table_;
  ScanFilters filters_;
  std::vector<ScanColumn> columns_;
  bool is_look_up_;
  std::optional<IndexLookup> index_lookup_;
  std::optional<ScanMorsels> morsels_;
};

}  // namespace

Task<Stream> open_scan(const Scan& scan, OpenContext context) {
  std::vector<ScanColumn> columns = scan_columns_in(yielded_columns(scan), context.needed);
  return open_scan_of(scan, std::move(columns), std::move(context));
}

Task<Stream> open_scan_of(const Scan& scan, std::vector<ScanColumn> wanted, OpenContext context) {
  auto source = std::make_shared<ScanSource>(scan, std::move(wanted), context);
  co_await source->start();
  ColumnList columns = ids_of(source->columns());
  co_return Stream::from(std::move(source), std::move(columns), &context.query.stats.of(scan));
}

}  // namespace asofdb
