#include "executor/ordered/found_rows.h"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <utility>

#include "common/vector/vector_builder.h"
#include "executor/scan/scan_filters.h"

namespace asofdb {
namespace {

// Calls `visit` for each run of addresses that lie in one segment, with the rows there.
Task<void> visit_by_segment(
    const FoundRows& found, std::span<const RowAddress> addresses,
    const std::function<Task<void>(const Segment&, const std::vector<uint32_t>&)>& visit) {
  std::vector<uint32_t> rows;
  for (size_t i = 0; i < addresses.size();) {
    const RowAddress first = addresses[i] - row_at(addresses[i]);
    for (rows.clear(); i < addresses.size() && addresses[i] - first < max_block_rows; ++i) {
      rows.push_back(row_at(addresses[i]));
    }
    co_await visit(found.segments.at(first), rows);
  }
}

// Whether sorted addresses are in written order too, as they are in most tables.
bool ids_ascend_with_addresses(const FoundRows& found) {
  const Part* previous = nullptr;
  for (const auto& [address, segment] : found.segments) {
    const Part& part = *segment.part();
    if (part.run() != Run::Main || segment.id_shift() != 0 ||
        (previous && previous->first_id() > part.first_id())) {
      return false;
    }
    previous = &part;
  }
  return true;
}

Task<void> put_in_written_order(FoundRows& found, MemoryPool& memory) {
  PodArray<RowAddress>& addresses = found.addresses;
  std::sort(addresses.begin(), addresses.end());
  addresses.resize(std::unique(addresses.begin(), addresses.end()) - addresses.begin());
  if (addresses.size() <= 1 || ids_ascend_with_addresses(found)) co_return;
  struct NumberedRow {
    RowId id;
    RowAddress address;
  };
  PodArray<NumberedRow> numbered(&memory);
  const auto add_ids = [&](const Segment& segment,
                           const std::vector<uint32_t>& rows) -> Task<void> {
    const Vector ids = (co_await segment.load(row_id_column))->gather(rows);
    for (uint32_t i = 0; i < rows.size(); ++i) {
      numbered.push_back({ids.at<RowId>(i), segment.address(rows[i])});
    }
  };
  co_await visit_by_segment(found, {addresses.data(), addresses.size()}, add_ids);
  std::ranges::sort(numbered, {}, &NumberedRow::id);
  std::ranges::transform(numbered, addresses.begin(), &NumberedRow::address);
}

// A morsel is one batch.
class FoundRowSource final : public Source {
 public:
  FoundRowSource(FoundRows found, std::vector<ScanColumn> columns, uint32_t batch_rows)
      : found_(std::move(found)), columns_(std::move(columns)), batch_rows_(batch_rows) {}

  size_t max_workers() const override { return found_.addresses.size() / batch_rows_; }
  std::unique_ptr<SourceReader> open() override { return std::make_unique<Reader>(*this); }

 private:
  struct Reader final : SourceReader {
    explicit Reader(FoundRowSource& owner) : source(owner) {}

    Task<std::optional<MorselIndex>> next_morsel() override {
      const MorselIndex morsel = source.next_morsel_++;
      const PodArray<RowAddress>& all = source.found_.addresses;
      const size_t begin = morsel * source.batch_rows_;
      if (begin >= all.size()) co_return std::nullopt;
      const std::span addresses(&all[begin], std::min(source.batch_rows_, all.size() - begin));
      batch = co_await (std::ranges::is_sorted(addresses) ? source.read_sorted(addresses)
                                                          : source.read_unsorted(addresses));
      co_return morsel;
    }

    std::optional<Batch> next_batch() override { return std::exchange(batch, std::nullopt); }

    FoundRowSource& source;
    std::optional<Batch> batch;
  };

  Task<Batch> read_sorted(std::span<const RowAddress> addresses) const {
    Batch batch{{}, static_cast<uint32_t>(addresses.size())};
    batch.columns.reserve(columns_.size());
    std::vector<std::vector<Vector>> pieces;
    const auto read = [&](const Segment& segment, const std::vector<uint32_t>& rows) -> Task<void> {
      if (rows.size() < batch.size) pieces.resize(columns_.size());
      for (size_t i = 0; i < columns_.size(); ++i) {
        Vector values = (co_await segment.load(columns_[i].index))->gather(rows);
        if (pieces.empty()) {
          batch.columns.push_back(std::move(values));
        } else {
          // Strings would keep the columns of all these blocks in memory.
          pieces[i].push_back(values.layout() == Layout::String ? values.compacted() : values);
        }
      }
    };
    co_await visit_by_segment(found_, addresses, read);
    for (const std::vector<Vector>& column : pieces) {
      batch.columns.push_back(concatenate(column[0].type(), column));
    }
    co_return batch;
  }

  Task<Batch> read_unsorted(std::span<const RowAddress> addresses) const {
    std::vector<RowAddress> sorted(addresses.begin(), addresses.end());
    std::ranges::sort(sorted);
    std::vector<uint32_t> places;
    for (const RowAddress address : addresses) {
      places.push_back(std::ranges::lower_bound(sorted, address) - sorted.begin());
    }
    co_return (co_await read_sorted(sorted)).take(places);
  }

  FoundRows found_;
  std::vector<ScanColumn> columns_;
  size_t batch_rows_;
  std::atomic<MorselIndex> next_morsel_ = 0;
};

}  // namespace

Task<Stream> read_found_rows(FoundRows found, std::vector<ScanColumn> columns,
                             OperatorContext work) {
  co_await put_in_written_order(found, work.memory());
  ColumnList ids = ids_of(columns);
  co_return Stream::from(std::make_shared<FoundRowSource>(std::move(found), std::move(columns),
                                                          work.query.batch_rows()),
                         std::move(ids), &work.stats);
}

}  // namespace asofdb
