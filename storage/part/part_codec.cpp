#include "storage/part/part_codec.h"

#include <algorithm>

#include "storage/part/part.pb.h"
#include "storage/part/value_codec.h"

namespace asofdb {
namespace {

void encode_near_order(const NearOrder& order, stored::NearOrder& target) {
  target.set_core_low(order.core.low);
  target.set_core_high(order.core.high);
  target.set_lag(order.lag);
  for (const Outlier& outlier : order.outliers) {
    target.add_outlier_rows(outlier.row);
    target.add_outlier_values(outlier.value);
  }
}

NearOrder decode_near_order(const stored::NearOrder& source, uint64_t rows) {
  const int count = source.outlier_rows_size();
  require_sense(source.core_low() <= source.core_high() && source.outlier_values_size() == count &&
                std::cmp_less_equal(count, max_outliers) && std::cmp_less(count, rows));
  std::vector<Outlier> outliers;
  for (int i = 0; i < count; ++i) {
    require_sense(source.outlier_rows(i) < rows);
    outliers.push_back({source.outlier_values(i), source.outlier_rows(i)});
  }
  NearOrder order({source.core_low(), source.core_high()}, source.lag(), std::move(outliers));
  require_sense(std::ranges::adjacent_find(order.outlier_rows) == order.outlier_rows.end());
  return order;
}

void encode_distribution(const ColumnStats& stats, stored::Stats& target) {
  if (stats.near_order) return encode_near_order(*stats.near_order, *target.mutable_near_order());
  for (const ComparableSpan span : stats.spans) {
    target.add_span_ends(span.low);
    target.add_span_ends(span.high);
  }
}

void decode_distribution(const stored::Stats& source, uint64_t rows, ColumnStats& stats) {
  const auto& ends = source.span_ends();
  if (ends.empty() && !source.has_near_order()) return;
  require_sense(source.has_min() && has_spans(stats.min.type()) && ends.size() % 2 == 0 &&
                std::is_sorted(ends.begin(), ends.end()));
  for (int i = 0; i < ends.size(); i += 2) stats.spans.push_back({ends[i], ends[i + 1]});
  if (!source.has_near_order()) return;
  stats.near_order =
      std::make_shared<const NearOrder>(decode_near_order(source.near_order(), rows));
  stats.spans = stats.near_order->spans();
}

void encode_stats(const ColumnStats& stats, uint32_t column, stored::Stats& target) {
  target.set_column(column);
  if (!stats.min.is_null()) target.set_min(encode_value(stats.min));
  if (!stats.max.is_null()) target.set_max(encode_value(stats.max));
  target.set_null_count(stats.null_count);
  target.set_is_sorted(stats.is_sorted);
  if (column < row_id_column) encode_distribution(stats, target);
}

ColumnStats decode_stats(const stored::Stats& source, const StoredColumn& column, uint64_t rows) {
  const Type type = column.type;
  require_sense(source.null_count() <= rows && source.has_min() == source.has_max() &&
                (!source.has_min() || type.is_orderable()));
  ColumnStats stats{.min = source.has_min() ? decode_value(source.min(), type) : Value::null(type),
                    .max = source.has_max() ? decode_value(source.max(), type) : Value::null(type),
                    .null_count = source.null_count(),
                    .is_sorted = source.is_sorted()};
  if (column.id < row_id_column) {
    decode_distribution(source, rows, stats);
    return stats;
  }
  require_sense(source.has_min() && stats.null_count == 0 && stats.min.as<int64_t>() >= 0 &&
                stats.min.as<int64_t>() <= stats.max.as<int64_t>());
  return stats;
}

void encode_blocks(const Footer& footer, const StoredColumns& columns, const StoredColumns& wanted,
                   stored::Footer& target) {
  for (const BlockExtents& block : footer) {
    stored::FooterBlock& encoded = *target.add_blocks();
    encoded.set_row_count(block.row_count);
    for (size_t i = 0; i < columns.size(); ++i) {
      if (!find_column(wanted, columns[i].id)) continue;
      const ColumnExtent& extent = block.columns[i];
      stored::Extent& column = *encoded.add_columns();
      encode_stats(extent.stats, columns[i].id, *column.mutable_stats());
      column.set_offset(extent.offset);
      column.set_size(extent.size);
      column.set_checksum(extent.checksum);
      column.set_encoding(static_cast<uint32_t>(extent.encoding));
    }
  }
}

// Columns that have been dropped since are passed over.
BlockExtents decode_block(const stored::FooterBlock& source, const StoredColumns& columns) {
  BlockExtents block{source.row_count()};
  require_sense(block.row_count > 0 && block.row_count <= max_block_rows);
  block.columns.reserve(columns.size());
  for (const stored::Extent& extent : source.columns()) {
    if (block.columns.size() == columns.size()) break;
    const StoredColumn& column = columns[block.columns.size()];
    if (extent.stats().column() != column.id) continue;
    require_sense(extent.encoding() < encoding_count &&
                  (extent.size() > 0 || column.id >= row_id_column));
    block.columns.push_back({extent.offset(), extent.size(), extent.checksum(),
                             decode_stats(extent.stats(), column, block.row_count),
                             static_cast<Encoding>(extent.encoding())});
  }
  require_sense(block.columns.size() == columns.size());
  return block;
}

Footer decode_blocks(const stored::Footer& source, const Part::Shape& part) {
  Footer footer;
  uint64_t rows = 0;
  for (const stored::FooterBlock& block : source.blocks()) {
    rows += footer.emplace_back(decode_block(block, *part.columns)).row_count;
  }
  require_sense(footer.size() == part.block_count && rows == part.row_count);
  return footer;
}

void decode_part_columns(const stored::PartDescription& source, const StoredColumnsPtr& table,
                         StoredPart::Description& part) {
  StoredColumns columns;
  for (const stored::Stats& stats : source.columns()) {
    const std::optional<size_t> position = find_column(*table, stats.column());
    require_sense(position && (columns.empty() || columns.back().id < stats.column()));
    columns.push_back((*table)[*position]);
    part.stats.push_back(decode_stats(stats, columns.back(), source.row_count()));
  }
  require_sense(find_column(columns, row_id_column) && find_column(columns, row_version_column));
  part.shape.columns = columns.size() == table->size()
                           ? table
                           : std::make_shared<const StoredColumns>(std::move(columns));
}

}  // namespace

std::string encode_footer(const Footer& footer, const StoredColumns& columns) {
  stored::Footer encoded;
  encode_blocks(footer, columns, columns, encoded);
  return encoded.SerializeAsString();
}

Footer decode_footer(std::string_view bytes, const Part::Shape& part) {
  stored::Footer source;
  require_sense(source.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())));
  return decode_blocks(source, part);
}

std::string encode_place(const PartPlace& place) {
  stored::PartPlace target;
  target.set_run(static_cast<uint32_t>(place.run));
  target.set_first_time(place.times.first);
  target.set_last_time(place.times.last);
  target.set_partition_first(place.partition.first);
  target.set_partition_last(place.partition.last);
  return target.SerializeAsString();
}

PartPlace decode_place(std::string_view bytes) {
  stored::PartPlace source;
  require_sense(source.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) &&
                source.run() < run_count && is_in_time_order(static_cast<Run>(source.run())));
  require_sense(source.partition_first() <= source.first_time() &&
                source.first_time() <= source.last_time() &&
                source.last_time() <= source.partition_last());
  return {static_cast<Run>(source.run()),
          {source.first_time(), source.last_time()},
          {source.partition_first(), source.partition_last()}};
}

std::string encode_part(const StoredPart& part, const StoredColumns& columns) {
  const StoredPart::Description& source = part.description();
  stored::PartDescription target;
  target.set_number(part.id());
  target.set_run(static_cast<uint32_t>(part.run()));
  target.set_block_count(source.shape.block_count);
  target.set_row_count(part.row_count());
  target.set_raw_bytes(source.shape.raw_bytes);
  target.set_file_bytes(source.shape.stored_bytes);
  for (size_t i = 0; i < part.columns()->size(); ++i) {
    const uint32_t id = (*part.columns())[i].id;
    if (find_column(columns, id)) encode_stats(source.stats[i], id, *target.add_columns());
  }
  target.set_may_hold_dropped_columns(part.may_hold_columns_beyond(columns));
  target.set_id_shift(source.id_shift);
  target.set_footer_offset(source.footer_offset);
  target.set_footer_checksum(source.footer_checksum);
  if (is_in_time_order(part.run())) {
    target.set_place(encode_place({part.run(), source.shape.times, source.shape.partition}));
  }
  if (source.footer) {
    encode_blocks(*source.footer, *part.columns(), columns, *target.mutable_footer());
  }
  return target.SerializeAsString();
}

StoredPartPtr decode_part(std::string_view bytes, const StoredColumnsPtr& columns,
                          PartFiles& files) {
  stored::PartDescription source;
  require_sense(source.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())));
  require_sense(source.number() < first_chunk_id && source.run() < run_count &&
                source.block_count() <= max_part_blocks && source.row_count() > 0 &&
                source.row_count() <= uint64_t{source.block_count()} * max_block_rows &&
                source.footer_offset() <= source.file_bytes());
  StoredPart::Description part{.shape = {.id = source.number(),
                                         .run = static_cast<Run>(source.run()),
                                         .block_count = source.block_count(),
                                         .row_count = source.row_count(),
                                         .raw_bytes = source.raw_bytes(),
                                         .stored_bytes = source.file_bytes()},
                               .may_hold_dropped_columns = source.may_hold_dropped_columns(),
                               .id_shift = source.id_shift(),
                               .footer_offset = source.footer_offset(),
                               .footer_checksum = source.footer_checksum()};
  if (is_in_time_order(part.shape.run)) {
    const PartPlace place = decode_place(source.place());
    part.shape.times = place.times;
    part.shape.partition = place.partition;
  }
  decode_part_columns(source, columns, part);
  if (source.has_footer()) {
    part.footer = std::make_shared<const Footer>(decode_blocks(source.footer(), part.shape));
  }
  return std::make_shared<StoredPart>(files.adopt(source.number()), std::move(part));
}

}  // namespace asofdb
