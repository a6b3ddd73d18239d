// Maps a StoreCommit to the messages of records.proto, and back. A chunk's rows are in the record
// itself, while a stored part is only described there. Decoding checks counts and ids
// (`require_sense`), so that a wrong record with a valid checksum cannot corrupt memory.

#include "storage/records/commit_codec.h"

#include <algorithm>

#include "storage/log/log_file.h"
#include "storage/part/chunk.h"
#include "storage/part/part_codec.h"
#include "storage/part/value_codec.h"
#include "storage/records/journal_codec.h"
#include "storage/records/records.pb.h"
#include "storage/records/type_codec.h"

namespace asofdb {
namespace {

using EncodedMarks = google::protobuf::RepeatedPtrField<stored::BlockMarks>;

void encode_own_columns(const StoredColumns& columns, stored::Columns& target) {
  for (const StoredColumn& column :
       std::span(columns).first(columns.size() - hidden_column_count)) {
    stored::Column& encoded = *target.add_columns();
    encoded.set_id(column.id);
    encode_type(column.type, *encoded.mutable_type());
    if (!column.missing_value.is_null()) {
      encoded.set_missing_value(encode_value(column.missing_value));
    }
  }
}

StoredColumnsPtr decode_own_columns(const stored::Columns& source) {
  StoredColumns columns;
  for (const stored::Column& encoded : source.columns()) {
    require_sense((columns.empty() || columns.back().id < encoded.id()) &&
                  encoded.id() < row_id_column);
    StoredColumn column{encoded.id(), decode_type(encoded.type())};
    if (encoded.has_missing_value()) {
      column.missing_value = decode_value(encoded.missing_value(), column.type);
    }
    columns.push_back(std::move(column));
  }
  return with_hidden_columns(std::move(columns));
}

void encode_partitioning(const Partitioning& partitioning, stored::Partitioning& target) {
  target.set_column(partitioning.column);
  target.set_interval(partitioning.interval);
  if (!partitioning.retention) return;
  target.mutable_retention()->set_microseconds(partitioning.retention->ticks);
  target.mutable_retention()->set_days(partitioning.retention->days);
  target.mutable_retention()->set_months(partitioning.retention->months);
}

Partitioning decode_partitioning(const stored::Partitioning& source, const StoredColumns& columns) {
  const std::optional<size_t> time = find_column(columns, source.column());
  require_sense(time && can_be_time_column(columns[*time].type) && source.interval() >= 0);
  Partitioning partitioning{source.column(), source.interval()};
  if (!source.has_retention()) return partitioning;
  const stored::Partitioning::Retention& retention = source.retention();
  partitioning.retention = Interval{retention.microseconds(), retention.days(), retention.months()};
  return partitioning;
}

// `rows` ascend, and are not empty. A run is stored as the gap before it and its length.
void encode_block_marks(const std::vector<uint32_t>& rows, stored::BlockMarks& target) {
  std::vector<uint32_t> runs;
  uint32_t end = 0;
  for (size_t first = 0, next = 1; first < rows.size(); first = next++) {
    while (next < rows.size() && rows[next] == rows[next - 1] + 1) ++next;
    runs.push_back(rows[first] - std::exchange(end, rows[next - 1] + 1));
    runs.push_back(next - first);
  }
  // Use runs or a bitmap, whichever is smaller, so a record is never much larger than the marks.
  const size_t bitmap_bytes = rows.back() / 8 + 1;
  if (runs.size() * sizeof(uint32_t) <= bitmap_bytes) {
    return target.mutable_runs()->Add(runs.begin(), runs.end());
  }
  std::string bitmap(bitmap_bytes, '\0');
  for (const uint32_t row : rows) bitmap[row / 8] |= static_cast<char>(1 << row % 8);
  target.set_bitmap(std::move(bitmap));
}

void encode_marks(const PartMarks& marks, EncodedMarks& target) {
  for (uint32_t block = 0; block < marks.block_count(); ++block) {
    if (marks.of(block).empty()) continue;
    stored::BlockMarks& encoded = *target.Add();
    encoded.set_block(block);
    encode_block_marks(marks.of(block).rows(), encoded);
  }
}

RowMarks decode_block_marks(const stored::BlockMarks& source) {
  const std::string& bitmap = source.bitmap();
  require_sense(source.runs_size() % 2 == 0 && bitmap.size() <= max_block_rows / 8 &&
                (bitmap.empty() || source.runs().empty()));
  std::vector<uint32_t> rows;
  for (uint32_t row = 0; row < bitmap.size() * 8; ++row) {
    if (bitmap[row / 8] >> row % 8 & 1) rows.push_back(row);
  }
  uint64_t row = 0;
  for (int i = 0; i < source.runs_size(); i += 2) {
    row += source.runs(i);
    const uint64_t end = row + source.runs(i + 1);
    require_sense(end <= max_block_rows);
    while (row < end) rows.push_back(row++);
  }
  RowMarks marks;
  marks.add(rows);
  return marks;
}

PartMarks decode_marks(const EncodedMarks& source) {
  PartMarks marks;
  for (const stored::BlockMarks& encoded : source) {
    require_sense(encoded.block() < max_part_blocks);
    marks.add(encoded.block(), decode_block_marks(encoded));
  }
  return marks;
}

void encode_chunk(const Chunk& chunk, const TableChange& change, stored::Chunk& target) {
  const Batch rows = chunk.rows(*change.columns);
  if (change.kind == ChangeKind::Restore) target.set_id(chunk.id());
  target.set_run(static_cast<uint32_t>(chunk.run()));
  target.set_row_count(rows.size);
  for (size_t i = 0; i < rows.columns.size() - hidden_column_count; ++i) {
    target.add_columns(encode_vector(rows.columns[i]));
  }
  if (are_consecutive(ids_in(rows), chunk.first_id())) {
    target.set_first_row_id(chunk.first_id());
  } else {
    target.set_row_ids(encode_vector(ids_in(rows)));
  }
  if (chunk.run() == Run::Side) target.set_row_versions(encode_vector(rows.columns.back()));
}

Vector decode_hidden_column(const std::string& bytes, uint32_t row_count) {
  Vector values = decode_vector(bytes, TypeId::Int8, row_count);
  require_sense(!values.may_have_nulls());
  return values;
}

PartPtr decode_chunk(const stored::Chunk& source, const TableChange& change, MemoryPool* pool) {
  const StoredColumns& columns = *change.columns;
  const uint32_t size = source.row_count();
  require_sense(size > 0 && size <= max_chunk_rows &&
                source.run() <= static_cast<uint32_t>(Run::Side) &&
                source.columns_size() + hidden_column_count == columns.size());
  require_sense(change.kind == ChangeKind::Restore ? source.id() / first_chunk_id == 1
                                                   : source.id() == 0);
  Batch rows{{}, size};
  for (int i = 0; i < source.columns_size(); ++i) {
    rows.columns.push_back(decode_vector(source.columns(i), columns[i].type, size));
  }
  rows.columns.push_back(source.row_ids().empty() ? consecutive_ids(source.first_row_id(), size)
                                                  : decode_hidden_column(source.row_ids(), size));
  rows.columns.push_back(source.row_versions().empty()
                             ? Vector::constant(Value::int8(0), size)
                             : decode_hidden_column(source.row_versions(), size));
  return Chunk::create(source.id(), static_cast<Run>(source.run()), change.columns, rows, pool);
}

void encode_table(const TableChange& change, stored::TableChange& target) {
  target.set_table(change.id);
  target.set_kind(static_cast<uint32_t>(change.kind));
  target.set_is_new(change.is_new);
  if (change.is_new || change.changes_columns) {
    encode_own_columns(*change.columns, *target.mutable_columns());
    if (change.partitioning) {
      encode_partitioning(*change.partitioning, *target.mutable_partitioning());
    }
  }
  target.mutable_removed()->Add(change.edit.removed.begin(), change.edit.removed.end());
  for (const auto& [part, rows] : change.edit.deleted) {
    stored::DeletedRows& encoded = *target.add_deleted();
    encoded.set_part(part);
    encode_marks(rows, *encoded.mutable_rows());
  }
  for (const auto& [part, deleted] : change.edit.added) {
    stored::AddedPart& encoded = *target.add_added();
    if (const Chunk* chunk = part->chunk()) {
      encode_chunk(*chunk, change, *encoded.mutable_chunk());
    } else {
      encoded.set_stored(encode_part(*part->stored(), *change.columns));
    }
    encode_marks(deleted, *encoded.mutable_deleted());
  }
  for (const auto& [part, place] : change.edit.moved) {
    stored::MovedPart& encoded = *target.add_moved();
    encoded.set_part(part);
    encoded.set_place(encode_place(place));
  }
  if (change.edit.expired_before) target.set_expired_before(*change.edit.expired_before);
  encode_views_and_journals(change, target);
  target.set_row_id_count(change.row_id_count);
  target.set_next_chunk_id(change.next_chunk_id);
  for (const auto& [column, sketch] : change.sketches) {
    if (find_column(*change.columns, column))
      (*target.mutable_sketches())[column] = sketch.serialize();
  }
}

MarkedPart decode_added_part(const stored::AddedPart& source, const TableChange& change,
                             PartFiles& files, MemoryPool* tail_memory) {
  MarkedPart added{source.has_chunk() ? decode_chunk(source.chunk(), change, tail_memory)
                                      : decode_part(source.stored(), change.columns, files),
                   decode_marks(source.deleted())};
  require_sense(source.has_chunk() || added.part->id() != 0);
  require_sense(added.marks.count() <= added.part->row_count() &&
                added.marks.block_count() <= added.part->shape().block_count);
  return added;
}

// Whether the part's row ids were given out earlier, or are given out by this change.
bool has_known_ids(const Part& part, const TableChange& change, RowId next_row_id) {
  const auto is_old = [&](RowId id) { return id < next_row_id; };
  const auto is_new = [&](RowId id) { return id - first_uncommitted_row_id < change.row_id_count; };
  if (change.kind == ChangeKind::Restore) return part.last_id() < next_row_id + change.row_id_count;
  if (change.kind != ChangeKind::Write) return is_old(part.last_id());
  if (is_new(part.first_id())) return is_new(part.last_id());
  return part.run() != Run::Main && is_old(part.first_id()) &&
         (is_old(part.last_id()) || is_new(part.last_id()));
}

// Whether each column that existing parts hold keeps its physical layout under the new columns.
bool keeps_column_layouts(const TableVersion& table, const StoredColumns& columns) {
  return std::ranges::all_of(table.parts(), [&](const auto& each) {
    return std::ranges::all_of(*each.second.part->columns(), [&](const StoredColumn& old) {
      const std::optional<size_t> position = find_column(columns, old.id);
      return !position || columns[*position].type.layout() == old.type.layout();
    });
  });
}

TableChange decode_table(const stored::TableChange& source, const StoreState& state,
                         PartFiles& files, MemoryPool* tail_memory) {
  const TableVersion* current = state.find_table(source.table());
  const RowId ids_left = first_uncommitted_row_id - (current ? current->next_row_id() : 0);
  require_sense((current || source.has_columns()) && source.row_id_count() < ids_left &&
                source.kind() <= static_cast<uint32_t>(ChangeKind::Expire));
  TableChange change{
      .id = source.table(),
      .kind = static_cast<ChangeKind>(source.kind()),
      .is_new = source.is_new(),
      .columns = source.has_columns() ? decode_own_columns(source.columns()) : current->columns(),
      .changes_columns = source.has_columns(),
      .edit = {.removed = {source.removed().begin(), source.removed().end()}},
      .row_id_count = source.row_id_count(),
      .next_chunk_id = source.next_chunk_id()};
  require_sense(change.kind != ChangeKind::Restore || change.next_chunk_id / first_chunk_id == 1);
  require_sense(!current || !change.changes_columns ||
                keeps_column_layouts(*current, *change.columns));
  for (const stored::DeletedRows& rows : source.deleted()) {
    change.edit.deleted.emplace_back(rows.part(), decode_marks(rows.rows()));
  }
  for (const stored::AddedPart& part : source.added()) {
    change.edit.added.push_back(decode_added_part(part, change, files, tail_memory));
    require_sense(has_known_ids(*change.edit.added.back().part, change,
                                current ? current->next_row_id() : 0));
  }
  for (const stored::MovedPart& moved : source.moved()) {
    change.edit.moved.emplace_back(moved.part(), decode_place(moved.place()));
  }
  if (source.has_expired_before()) change.edit.expired_before = source.expired_before();
  decode_views_and_journals(source, change);
  if (source.has_partitioning()) {
    change.partitioning = decode_partitioning(source.partitioning(), *change.columns);
  }
  for (const auto& [column, sketch] : source.sketches()) {
    change.sketches.emplace(column, DistinctSketch::deserialize(sketch));
  }
  return change;
}

void encode_counters_and_records(const StoreCommit& commit, stored::Commit& target) {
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
  // Storage is dropped along with the catalog record that names it. With no record to log, whatever
  // is dropped was temporary.
  if (target.records_size() > 0)
    target.mutable_dropped()->Add(commit.dropped.begin(), commit.dropped.end());
}

void decode_counters_and_records(const stored::Commit& source, StoreCommit& commit) {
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
}

}  // namespace

// Temporary objects end with their session, so nothing of them is logged.
std::string encode_commit(const StoreCommit& commit, uint64_t next_id) {
  stored::Commit record;
  for (const TableChange& change : commit.tables) {
    if (!change.is_temporary) encode_table(change, *record.add_tables());
  }
  encode_counters_and_records(commit, record);
  encode_subscriptions(commit, record);
  const int count = record.tables_size() + record.counters_size() + record.records_size();
  if (count + record.subscriptions_size() == 0) return {};
  record.set_next_id(next_id);
  if (record.ByteSizeLong() > max_log_record_bytes - commit_stamp_bytes) {
    throw SqlError(SqlState::ProgramLimitExceeded, "a log or manifest record would exceed 2 GB");
  }
  return record.SerializeAsString();
}

DecodedCommit decode_commit(std::string_view bytes, const StoreState& state, PartFiles& files,
                            MemoryPool* tail_memory) {
  stored::Commit record;
  require_sense(record.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())));
  if (record.required_features_size() > 0) {
    throw SqlError(SqlState::FeatureNotSupported,
                   "the data directory requires the feature \"{}\", which this release lacks",
                   record.required_features(0))
        .with_hint("Use the release of AsofDB that wrote it, or a later one.");
  }
  StoreCommit commit;
  for (const stored::TableChange& table : record.tables()) {
    commit.tables.push_back(decode_table(table, state, files, tail_memory));
  }
  decode_counters_and_records(record, commit);
  decode_subscriptions(record, commit);
  return {std::move(commit), record.next_id()};
}

StoredColumnsPtr decode_columns(std::string_view bytes) {
  stored::Columns columns;
  require_sense(columns.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())));
  return decode_own_columns(columns);
}

std::string encode_stamp(CommitStamp stamp) {
  std::string bytes;
  append_number(bytes, stamp.number);
  append_number(bytes, stamp.unix_microseconds);
  return bytes;
}

CommitStamp take_stamp(std::string_view& bytes) {
  require_sense(bytes.size() >= commit_stamp_bytes);
  const CommitStamp stamp{number_at<uint64_t>(bytes, 0),
                          number_at<int64_t>(bytes, sizeof(uint64_t))};
  bytes.remove_prefix(commit_stamp_bytes);
  return stamp;
}

}  // namespace asofdb
