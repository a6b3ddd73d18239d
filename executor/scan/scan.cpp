#include "executor/scan/scan.h"

#include <atomic>
#include <numeric>

#include "executor/scan/row_ids.h"
#include "executor/scan/row_selector.h"

namespace asofdb {
namespace {

// A look-up finds few rows, by testing encoded values, and so has little to do for each that it
// reads.
constexpr double max_look_up_rows = 16;

struct ScanMorsel {
  size_t segment;
  uint32_t begin;
  uint32_t end;
};

class ScanSource final : public Source {
 public:
  ScanSource(const Scan& scan, const OpenContext& context)
      : query_(context.query),
        stats_(query_.stats.of(scan)),
        table_(query_.transaction.rows.of(scan)),
        filters_(scan, {}, context.filters, query_.functions),
        columns_(scan_columns_in(scan.columns, context.needed)),
        yields_row_id_(scan.row_id.has_value()),
        is_look_up_(scan.estimated_rows <= max_look_up_rows && !filters_.stored.empty() &&
                    filters_.residual.empty()) {
    plan_morsels();
  }

  const std::vector<ScanColumn>& columns() const { return columns_; }
  size_t max_workers() const override {
    return std::max<size_t>(1, matching_rows_ / worker_rows());
  }
  std::unique_ptr<SourceReader> open() override { return std::make_unique<Reader>(*this); }

 private:
  class Reader final : public SourceReader {
   public:
    explicit Reader(ScanSource& source)
        : source_(source), selector_(source.filters_, source.query_.functions) {}

    Task<std::optional<MorselIndex>> next_morsel() override {
      const MorselIndex index = source_.next_morsel_++;
      if (index >= source_.morsels_.size()) co_return std::nullopt;
      const ScanMorsel morsel = source_.morsels_[index];
      segment_ = source_.table_->segments[morsel.segment].get();
      const bool has_rows =
          co_await selector_.start(*segment_, morsel.segment, morsel.begin, morsel.end);
      if (has_rows) columns_ = co_await load_columns(*segment_, source_.columns_);
      co_return index;
    }

    std::optional<Batch> next_batch() override {
      while (const auto selection = selector_.next(source_.query_.batch_rows())) {
        if (selection->count == 0) continue;
        Batch batch = read_selection(columns_, *selection);
        if (source_.yields_row_id_) batch.columns.push_back(read_row_ids(*segment_, *selection));
        return batch;
      }
      return std::nullopt;
    }

   private:
    ScanSource& source_;
    RowSelector selector_;
    const Segment* segment_ = nullptr;
    std::vector<ColumnDataPtr> columns_;
  };

  // The fewest rows that are worth another worker.
  uint32_t worker_rows() const { return query_.batch_rows() * (is_look_up_ ? 32 : 2); }

  // A morsel is a segment, or part of one where there are too few for the workers to share evenly.
  void plan_morsels() {
    std::vector<size_t> matching;
    for (size_t i = 0; i < table_->segments.size(); ++i) {
      if (!filters_.may_match(*table_->segments[i])) continue;
      matching.push_back(i);
      matching_rows_ += table_->segments[i]->row_count();
    }
    stats_.blocks_read += matching.size();
    stats_.blocks_skipped += table_->segments.size() - matching.size();
    const uint64_t even_share = matching_rows_ / (query_.scheduler.worker_count() * 8);
    const uint32_t step = std::clamp<uint64_t>(even_share / worker_rows(), 1, 16) * worker_rows();
    for (const size_t segment : matching) {
      const uint32_t rows = table_->segments[segment]->row_count();
      for (uint32_t begin = 0; begin < rows; begin += step) {
        morsels_.push_back({segment, begin, std::min(rows, begin + step)});
      }
    }
  }

  QueryContext& query_;
  OperatorStats& stats_;
  std::shared_ptr<const TableSnapshot> table_;
  ScanFilters filters_;
  std::vector<ScanColumn> columns_;
  bool yields_row_id_;
  bool is_look_up_;
  uint64_t matching_rows_ = 0;
  std::vector<ScanMorsel> morsels_;
  std::atomic<MorselIndex> next_morsel_ = 0;
};

}  // namespace

Task<Stream> open_scan(const Scan& scan, OpenContext context) {
  auto source = std::make_shared<ScanSource>(scan, context);
  ColumnList columns = ids_of(source->columns());
  if (scan.row_id) columns.push_back(*scan.row_id);
  co_return Stream::from(std::move(source), std::move(columns), &context.query.stats.of(scan));
}

}  // namespace asofdb
