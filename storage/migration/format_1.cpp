#include "storage/migration/format_1.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <map>

#include "storage/log/log_file.h"
#include "storage/merge/merge_plan.h"
#include "storage/merge/table_appender.h"
#include "storage/migration/format_1.pb.h"
#include "storage/part/chunk.h"
#include "storage/part/value_codec.h"
#include "storage/records/commit_codec.h"

namespace asofdb {
namespace {

struct IdRun {
  RowId first;
  RowId end;

  friend auto operator<=>(const IdRun&, const IdRun&) = default;
};
using IdRuns = std::vector<IdRun>;

// Format 1 kept sets of ids as pairs of varints: the gap before a run, and its length.
void add_id_runs(const std::string& bytes, RowId base, IdRuns& runs) {
  google::protobuf::io::CodedInputStream in(reinterpret_cast<const uint8_t*>(bytes.data()),
                                            static_cast<int>(bytes.size()));
  for (RowId end = base; std::cmp_less(in.CurrentPosition(), bytes.size());) {
    uint64_t gap = 0;
    uint64_t count = 0;
    require_sense(in.ReadVarint64(&gap) && in.ReadVarint64(&count) &&
                  UInt128{end} + gap + count <= first_uncommitted_row_id);
    runs.push_back({end + gap, end + gap + count});
    end = runs.back().end;
  }
}

// Sorted and disjoint.
bool has_id(const IdRuns& runs, RowId id) {
  const auto after = std::ranges::upper_bound(runs, id, {}, &IdRun::first);
  return after != runs.begin() && id < std::prev(after)->end;
}

// A block or some rows, still encoded, which takes no more memory than the files did.
struct OldSegment {
  std::string bytes;
  RowId base_id;
  StoredColumnsPtr columns;
};

struct OldTable {
  StoredColumnsPtr columns;
  std::vector<OldSegment> segments;
  RowId next_row_id = 0;
  IdRuns deleted;
  std::map<uint32_t, DistinctSketch> sketches;

  void apply(const format_1::TableChange& change) {
    if (change.has_columns()) columns = decode_columns(change.columns());
    require_sense(columns && change.row_id_count() <= first_uncommitted_row_id - next_row_id);
    for (const format_1::Segment& segment : change.appended()) {
      segments.push_back({segment.SerializeAsString(), next_row_id, columns});
    }
    next_row_id += change.row_id_count();
    add_id_runs(change.deleted_row_ids(), 0, deleted);
    for (const auto& [column, sketch] : change.sketches()) {
      sketches[column].merge(DistinctSketch::deserialize(sketch));
    }
  }
};

// Makes one table of the new format. Rows are numbered afresh, in the order that they had.
class TableConverter {
 public:
  TableConverter(OldTable& old, PartFiles& files, MemoryPool& memory)
      : old_(old), files_(files), memory_(memory), table_(old.columns, 0, false) {
    std::ranges::sort(old.deleted);
    for (const auto& [column, sketch] : old.sketches) table_.sketches().merge(column, sketch);
  }

  TableVersion& table() { return table_; }

  void add(const OldSegment& old_segment) {
    format_1::Segment segment;
    require_sense(segment.ParseFromString(old_segment.bytes));
    const auto [row_count, deleted] = count_rows(segment, old_segment.base_id);
    if (deleted.count() == row_count) return;
    if (segment.has_block()) return add_block(segment.block(), row_count, deleted);
    add_rows(segment.inline_rows(), *old_segment.columns, row_count, deleted);
  }

 private:
  std::pair<uint32_t, RowMarks> count_rows(const format_1::Segment& segment, RowId base) const {
    IdRuns ids;
    IdRuns deleted_ids;
    add_id_runs(segment.row_ids(), base, ids);
    add_id_runs(segment.deleted_row_ids(), base, deleted_ids);
    uint32_t row_count = 0;
    std::vector<uint32_t> rows;
    for (const auto [first, end] : ids) {
      require_sense(end - first <= max_block_rows - row_count);
      for (RowId id = first; id < end; ++id, ++row_count) {
        if (has_id(deleted_ids, id) || has_id(old_.deleted, id)) rows.push_back(row_count);
      }
    }
    RowMarks deleted;
    deleted.add(rows);
    return {row_count, deleted};
  }

  static ColumnExtent extent_of(const format_1::BlockColumn& column, Type type, uint32_t rows) {
    require_sense(column.encoding() < encoding_count && column.null_count() <= rows &&
                  column.size() > 0 && column.has_min() == column.has_max() &&
                  (!column.has_min() || type.is_orderable()));
    return {column.offset(),
            column.size(),
            column.checksum(),
            {column.has_min() ? decode_value(column.min(), type) : Value::null(type),
             column.has_max() ? decode_value(column.max(), type) : Value::null(type),
             column.null_count(), column.is_sorted()},
            static_cast<Encoding>(column.encoding())};
  }

  void add_block(const format_1::Block& source, uint32_t row_count, const RowMarks& deleted) {
    require_sense(source.number() > 0 && source.number() < first_chunk_id);
    StoredPart::Description part{.shape = {.id = source.number(), .raw_bytes = source.raw_bytes()},
                                 .may_hold_dropped_columns = true};
    StoredColumns columns;
    BlockExtents block{row_count};
    for (const format_1::BlockColumn& column : source.columns()) {
      part.shape.stored_bytes = std::max(part.shape.stored_bytes, column.offset() + column.size());
      const std::optional<size_t> position = find_column(*old_.columns, column.id());
      if (!position) continue;
      require_sense(column.id() < row_id_column &&
                    (columns.empty() || columns.back().id < column.id()));
      columns.push_back((*old_.columns)[*position]);
      block.columns.push_back(extent_of(column, columns.back().type, row_count));
    }
    block.columns.push_back(
        {.stats = consecutive_stats(table_.take_row_ids(row_count), row_count)});
    block.columns.push_back({.stats = consecutive_stats(0, 1)});
    part.shape.columns = with_hidden_columns(std::move(columns));
    part.footer = std::make_shared<const Footer>(1, std::move(block));
    part.summarize(*part.footer);
    MarkedPart added{std::make_shared<StoredPart>(files_.adopt(source.number()), std::move(part))};
    added.marks.add(0, deleted);
    table_.add(std::move(added));
  }

  void add_rows(const format_1::InlineRows& source, const StoredColumns& columns,
                uint32_t row_count, const RowMarks& deleted) {
    require_sense(source.columns_size() + hidden_column_count == columns.size());
    const std::vector<uint32_t> live = deleted.other_rows(row_count);
    Batch rows{{}, static_cast<uint32_t>(live.size())};
    for (int i = 0; i < source.columns_size(); ++i) {
      rows.columns.push_back(
          decode_vector(source.columns(i), columns[i].type, row_count).take(live));
      table_.sketches().add(columns[i].id, rows.columns.back());
    }
    rows.columns.push_back(consecutive_ids(table_.take_row_ids(rows.size), rows.size));
    rows.columns.push_back(Vector::constant(Value::int8(0), rows.size));
    table_.append_to_tail(Run::Main, under_columns(rows, columns, *old_.columns), &memory_);
  }

  OldTable& old_;
  PartFiles& files_;
  MemoryPool& memory_;
  TableVersion table_;
};

// Returns the tables, having put all else into `store`.
std::map<Oid, OldTable> replay_format_1(const DataDirectory& directory, PartFiles& files,
                                        Format1Store& store) {
  std::map<Oid, OldTable> tables;
  Manifest& contents = store.contents;
  const auto replay = [&](std::string_view record) {
    const DecodedCommit rest = decode_commit(record, contents.state, files, nullptr);
    require_sense(rest.commit.tables.empty());
    contents.state.apply(rest.commit, {}, nullptr);
    contents.next_id = std::max(contents.next_id, rest.next_id);
    format_1::Commit commit;
    require_sense(commit.ParseFromArray(record.data(), static_cast<int>(record.size())));
    for (const format_1::TableChange& change : commit.tables())
      tables[change.table()].apply(change);
    for (const Oid id : rest.commit.dropped) tables.erase(id);
  };
  const std::string path = directory.manifest_path();
  {
    const std::string bytes = read_whole_file(directory.files(), path);
    const std::string_view payload = open_envelope(FileKind::Manifest, bytes, path);
    blame_file(path, "It", [&] {
      format_1::Manifest manifest;
      require_sense(manifest.ParseFromArray(payload.data(), static_cast<int>(payload.size())));
      contents.first_log_file = manifest.first_log_file();
      replay(manifest.state());
    });
  }
  store.log_end = read_log(directory, contents.first_log_file, replay);
  return tables;
}

// New parts must not take the number of a block, even one whose file is missing.
void reserve_block_numbers(const std::map<Oid, OldTable>& tables, PartFiles& files) {
  uint64_t greatest = 0;
  for (const uint64_t number : files.directory().numbers_of(FileKind::Block)) greatest = number;
  format_1::Segment segment;
  for (const auto& [id, table] : tables) {
    for (const OldSegment& old : table.segments) {
      if (segment.ParseFromString(old.bytes))
        greatest = std::max(greatest, segment.block().number());
    }
  }
  files.reserve_numbers_through(greatest);
}

}  // namespace

Format1Store read_format_1(const DataDirectory& directory, std::shared_ptr<const Metadata> empty,
                           PartFiles& files, MemoryPool& memory, bool seals) {
  Format1Store store{{.state = {.metadata = std::move(empty)}}};
  std::map<Oid, OldTable> tables = replay_format_1(directory, files, store);
  reserve_block_numbers(tables, files);
  TailAllowance tails(memory);
  for (auto& [id, old] : tables) {
    TableConverter converter(old, files, memory);
    for (OldSegment& segment : old.segments) {
      blame_file(directory.manifest_path(), "It",
                 [&] { converter.add(std::exchange(segment, {})); });
      if (seals && has_long_tail(converter.table(), Run::Main, files.limits())) {
        sync_wait(tidy_in_place(converter.table(), {}, files, memory, nullptr));
      }
    }
    if (seals && !tails.take_for(converter.table())) {
      sync_wait(seal_in_place(converter.table(), {}, files, memory));
    }
    store.contents.state.tables.put(id, {std::make_shared<TableVersion>(converter.table())});
  }
  return store;
}

void migrate_from_format_1(DataDirectory& directory, std::shared_ptr<const Metadata> empty,
                           PartFiles& files, MemoryPool& memory) {
  Format1Store store = read_format_1(directory, std::move(empty), files, memory, true);
  // What was just read may not be durable yet, if the last process was killed.
  directory.create_folders();
  LogWriter log(directory, store.log_end);
  log.start_next_file();
  store.contents.first_log_file = log.end().file;
  write_manifest(directory, store.contents);
}

}  // namespace asofdb
