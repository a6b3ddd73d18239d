#include "executor/operators/sort/written_order_scan.h"

#include "catalog/schema/definitions.h"
#include "executor/operators/sort/sorter.h"
#include "executor/ordered/leading_scan.h"
#include "executor/scan/scan.h"
#include "executor/scan/scan_filters.h"
#include "storage/table/partitions.h"
#include "storage/table/table_snapshot.h"

namespace asofdb {
namespace {

Task<Stream> open_sorted_by_id(const Scan& scan, OpenContext context) {
  const OperatorContext work(context.query, scan);
  std::vector<ScanColumn> columns = scan_columns_in(yielded_columns(scan), context.needed);
  Stream stream{{}, ids_of(columns)};
  const Positions output = first_positions(columns.size());
  SortSpec spec{.keys = {{static_cast<uint32_t>(columns.size())}}};
  columns.push_back({.index = row_id_column});
  for (const ScanColumn& column : columns) {
    const bool is_hidden = column.index >= row_id_column;
    spec.types.push_back(is_hidden ? TypeId::Int8 : scan.table->columns[column.index].type);
  }
  Stream unsorted = co_await open_scan_of(scan, std::move(columns), context);
  const auto slabs = co_await sort_stream(std::move(unsorted), std::move(spec), work);
  stream.append_rows_of(read_slabs(slabs, output, context.query, nullptr));
  co_return stream;
}

Task<Stream> open_in_written_order(const Scan& scan, OpenContext context) {
  const std::shared_ptr<const TableSnapshot> table = context.query.transaction.rows.of(scan);
  const bool is_in_order = are_stored_as_written(co_await table->versions());
  co_return co_await (is_in_order ? open_scan : open_sorted_by_id)(scan, std::move(context));
}

Task<Stream> open_all_rows(const Scan& scan, OpenContext context) {
  return (scan.keeps_written_order ? open_in_written_order : open_scan)(scan, std::move(context));
}

Task<Stream> open_leading_rows(const Scan& scan, OpenContext context) {
  std::optional<Stream> found = co_await try_open_leading_rows(scan, context);
  if (found) co_return *std::move(found);
  co_return co_await open_all_rows(scan, std::move(context));
}

}  // namespace

Task<Stream> open_scan_in_wanted_order(const Scan& scan, OpenContext context) {
  return (scan.leading ? open_leading_rows : open_all_rows)(scan, std::move(context));
}

}  // namespace asofdb
