#include "storage/records/commit_codec.h"

#include <algorithm>

#include "storage/log/log_file.h"
#include "storage/records/records.pb.h"
#include "storage/records/value_codec.h"

namespace asofdb {
namespace {

// A checksum shows only that a record is as it was written. These checks keep a wrong one from
// corrupting memory.
void require_sense(bool condition) {
  if (!condition) throw SqlError(SqlState::DataCorrupted, "a stored record is malformed");
}

std::string serialize_record(const google::protobuf::MessageLite& message) {
  if (message.ByteSizeLong() > max_log_record_bytes) {
    throw SqlError(SqlState::ProgramLimitExceeded, "a log or manifest record would exceed 2 GB");
  }
  return message.SerializeAsString();
}

void encode_columns(const StoredColumns& columns, stored::Columns& target) {
  for (const StoredColumn& column : columns) {
    stored::Column& encoded = *target.add_columns();
    encoded.set_id(column.id);
    encode_type(column.type, *encoded.mutable_type());
    if (!column.missing_value.is_null())
      encoded.set_missing_value(encode_value(column.missing_value));
  }
}

StoredColumnsPtr decode_columns(const stored::Columns& source) {
  auto columns = std::make_shared<StoredColumns>();
  for (const stored::Column& encoded : source.columns()) {
    require_sense(columns->empty() || columns->back().id < encoded.id());
    StoredColumn column{encoded.id(), decode_type(encoded.type())};
    if (encoded.has_missing_value()) {
      column.missing_value = decode_value(encoded.missing_value(), column.type);
    }
    columns->push_back(std::move(column));
  }
  return columns;
}

void encode_block(const TableSegment& segment, const StoredColumns& columns,
                  stored::Block& target) {
  const StoredBlockPtr block = segment.block();
  target.set_number(block->number());
  target.set_raw_bytes(block->raw_bytes());
  for (size_t i = 0; i < columns.size(); ++i) {
    const auto position = segment.source_column(i);
    if (!position) continue;
    const ColumnExtent& extent = block->extent(*position);
    stored::BlockColumn& column = *target.add_columns();
    column.set_id(columns[i].id);
    column.set_offset(extent.offset);
    column.set_size(extent.size);
    column.set_checksum(extent.checksum);
    if (!extent.stats.min.is_null()) column.set_min(encode_value(extent.stats.min));
    if (!extent.stats.max.is_null()) column.set_max(encode_value(extent.stats.max));
    column.set_null_count(extent.stats.null_count);
    column.set_is_sorted(extent.stats.is_sorted);
    column.set_encoding(static_cast<uint32_t>(extent.encoding));
  }
}

StoredBlockPtr decode_block(const stored::Block& source, const StoredColumnsPtr& table_columns,
                            uint32_t row_count, BlockFiles& files) {
  auto columns = std::make_shared<StoredColumns>();
  std::vector<ColumnExtent> extents;
  for (const stored::BlockColumn& column : source.columns()) {
    const auto found = std::ranges::lower_bound(*table_columns, column.id(), {}, &StoredColumn::id);
    require_sense(found != table_columns->end() && found->id == column.id() &&
                  column.encoding() < encoding_count);
    require_sense(columns->empty() || columns->back().id < column.id());
    require_sense(column.null_count() <= row_count);
    columns->push_back(*found);
    const Type type = found->type;
    extents.push_back({column.offset(),
                       column.size(),
                       column.checksum(),
                       {column.has_min() ? decode_value(column.min(), type) : Value::null(type),
                        column.has_max() ? decode_value(column.max(), type) : Value::null(type),
                        column.null_count(), column.is_sorted()},
                       static_cast<Encoding>(column.encoding())});
  }
  const bool has_all = columns->size() == table_columns->size();
  return std::make_shared<StoredBlock>(files, source.number(), has_all ? table_columns : columns,
                                       row_count, source.raw_bytes(), std::move(extents));
}

// Row ids are stored relative to the first appended row, whose id is known only once the commit is
// applied. Tail rows go into the record, and blocks are named by their files' numbers.
void encode_table(const TableChange& change, stored::TableChange& target) {
  const StoredColumns& columns = *change.appended.columns();
  target.set_table(change.id);
  target.set_is_new(change.is_new);
  if (change.is_new || change.changes_columns) encode_columns(columns, *target.mutable_columns());
  bool has_blocks = false;
  for (const TableSegmentPtr& segment : change.appended.segments()) {
    stored::Segment& encoded = *target.add_appended();
    encoded.set_row_ids(segment->ids().shifted(-change.first_row_id).serialize());
    encoded.set_deleted_row_ids(segment->deleted_ids().shifted(-change.first_row_id).serialize());
    if (segment->tail()) {
      stored::InlineRows& rows = *encoded.mutable_inline_rows();
      for (const Vector& values : segment->tail_batch().columns)
        rows.add_columns(encode_vector(values));
    } else {
      encode_block(*segment, columns, *encoded.mutable_block());
      has_blocks = true;
    }
  }
  target.set_row_id_count(change.appended.next_row_id() - change.first_row_id);
  target.set_deleted_row_ids(change.deleted.serialize());
  if (!has_blocks) return;
  for (const auto& [column, sketch] : change.appended.sketches().all()) {
    (*target.mutable_sketches())[column] = sketch.serialize();
  }
}

void decode_segment(const stored::Segment& source, TableVersion& table, BlockFiles& files) {
  const StoredColumnsPtr& columns = table.columns();
  RowIdSet ids = RowIdSet::deserialize(source.row_ids());
  require_sense(!ids.empty() && ids.size() <= max_block_rows && ids.first() >= table.next_row_id());
  const auto row_count = static_cast<uint32_t>(ids.size());
  const RowIdSet deleted = RowIdSet::deserialize(source.deleted_row_ids());
  if (source.has_block()) {
    const auto segment = std::make_shared<TableSegment>(
        decode_block(source.block(), columns, row_count, files), std::move(ids), columns);
    RowIdSet::Cursor doomed(deleted);
    table.append_block(deleted.empty() ? segment : segment->with_rows_deleted(doomed));
    return;
  }
  const auto& encoded = source.inline_rows().columns();
  require_sense(std::cmp_equal(encoded.size(), columns->size()));
  Batch rows{{}, row_count};
  for (int i = 0; i < encoded.size(); ++i) {
    rows.columns.push_back(decode_vector(encoded[i], (*columns)[i].type, row_count));
  }
  table.skip_to_row_id(ids.first());
  table.append_rows(rows, nullptr);
  table.delete_rows(deleted);
}

TableChange decode_table(const stored::TableChange& source, const StoreState& state,
                         BlockFiles& files) {
  const TableVersion* current = state.find_table(source.table());
  require_sense(current || source.has_columns());
  TableVersion appended(
      source.has_columns() ? decode_columns(source.columns()) : current->columns(), 0, false);
  for (const stored::Segment& segment : source.appended()) decode_segment(segment, appended, files);
  const RowId ids_left = first_uncommitted_row_id - (current ? current->next_row_id() : 0);
  require_sense(source.row_id_count() >= appended.next_row_id() &&
                source.row_id_count() <= ids_left);
  appended.skip_to_row_id(source.row_id_count());
  for (const auto& [column, sketch] : source.sketches()) {
    appended.sketches().merge(column, DistinctSketch::deserialize(sketch));
  }
  return {source.table(),
          source.is_new(),
          source.has_columns(),
          std::move(appended),
          0,
          RowIdSet::deserialize(source.deleted_row_ids())};
}

// Temporary objects end with their session, so nothing of them is logged.
void encode_changes(const StoreCommit& commit, stored::Commit& target) {
  for (const TableChange& change : commit.tables) {
    if (!change.appended.is_temporary()) encode_table(change, *target.add_tables());
  }
  for (const CounterChange& change : commit.counters) {
    if (change.counter.is_temporary) continue;
    stored::CounterChange& encoded = *target.add_counters();
    encoded.set_counter(change.id);
    encoded.set_is_new(change.is_new);
    encoded.set_version(change.counter.version);
    encoded.set_value(change.counter.value);
    encoded.set_is_called(change.counter.is_called);
  }
  for (const RecordChange& change : commit.records) {
    if (change.is_temporary) continue;
    stored::RecordChange& encoded = *target.add_records();
    encoded.set_key(change.key);
    if (change.contents) encoded.set_contents(*change.contents);
  }
  // Storage is dropped along with the record that names it, so alone it is temporary storage.
  if (target.records_size() > 0)
    target.mutable_dropped()->Add(commit.dropped.begin(), commit.dropped.end());
}

DecodedCommit decode_changes(const stored::Commit& source, const StoreState& state,
                             BlockFiles& files) {
  StoreCommit commit;
  for (const stored::TableChange& table : source.tables()) {
    commit.tables.push_back(decode_table(table, state, files));
  }
  for (const stored::CounterChange& change : source.counters()) {
    commit.counters.push_back({change.counter(),
                               change.is_new(),
                               {change.version(), change.value(), change.is_called()}});
  }
  commit.dropped.assign(source.dropped().begin(), source.dropped().end());
  for (const stored::RecordChange& change : source.records()) {
    commit.records.push_back({change.key()});
    if (change.has_contents()) commit.records.back().contents = change.contents();
  }
  return {std::move(commit), source.next_id()};
}

}  // namespace

std::string encode_commit(const StoreCommit& commit, uint64_t next_id) {
  stored::Commit record;
  encode_changes(commit, record);
  if (record.tables_size() + record.counters_size() + record.records_size() == 0) return {};
  record.set_next_id(next_id);
  return serialize_record(record);
}

std::string encode_manifest(const StoreState& state, uint64_t next_id, uint64_t first_log_file) {
  stored::Manifest manifest;
  manifest.set_first_log_file(first_log_file);
  encode_changes(state.as_commit(), *manifest.mutable_state());
  manifest.mutable_state()->set_next_id(next_id);
  return serialize_record(manifest);
}

DecodedCommit decode_commit(std::string_view bytes, const StoreState& state, BlockFiles& files) {
  stored::Commit record;
  require_sense(record.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())));
  return decode_changes(record, state, files);
}

DecodedCommit decode_manifest(std::string_view bytes, BlockFiles& files) {
  stored::Manifest manifest;
  require_sense(manifest.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())));
  DecodedCommit decoded = decode_changes(manifest.state(), StoreState(), files);
  decoded.first_log_file = manifest.first_log_file();
  return decoded;
}

}  // namespace asofdb
