// Recovery from a manifest and a log. The input gives damage to the log, a manifest of format 1 and
// the log's records, which get the right checksums. Without a manifest the directory is of format
// 2, whose manifest holds nothing that the log cannot. Whatever is recovered must be safe to read,
// and must survive a checkpoint.

#include <spdlog/spdlog.h>

#include <map>

#include "catalog/records/catalog_metadata.h"
#include "common/types/comparable.h"
#include "storage/migration/format_1.h"
#include "storage/migration/format_1.pb.h"
#include "storage/part/stored_part.h"
#include "storage/records/commit_codec.h"
#include "storage/store/recovery.h"
#include "tests/fuzz/harness/fuzz_target.h"
#include "tests/unit/transaction_store/test_store.h"

namespace asofdb::fuzz {
namespace {

constexpr size_t memory_limit = 64 << 20;
// Of each segment's column, those that are looked at one by one.
constexpr uint32_t max_rows_read = 64;

// A directory with every kind of object and column. Inputs may refer to its blocks.
const DataDirectory& sample_directory() {
  static const DataDirectory directory(os_file_system(), "tests/data/format_1/directory");
  return directory;
}

void write_file(const DataDirectory& directory, const std::string& path, std::string_view bytes) {
  directory.files().open(path, OpenMode::Replace)->write(0, bytes);
}

std::shared_ptr<FileSystem> files_with_sample_blocks() {
  spdlog::set_level(spdlog::level::off);
  google::protobuf::SetLogHandler(nullptr);
  const std::shared_ptr<FileSystem> files = make_memory_file_system();
  files->create_directory("/data");
  DataDirectory directory(files, "/data");
  directory.create_folders();
  const DataDirectory& sample = sample_directory();
  for (const uint64_t number : sample.numbers_of(FileKind::Block)) {
    write_file(directory, directory.path_of(FileKind::Block, number),
               read_whole_file(sample.files(), sample.path_of(FileKind::Block, number)));
  }
  return files;
}

const MetadataSeed& catalog() {
  static const MetadataSeed seed = catalog_seed({});
  return seed;
}

// A directory of format 2, and every commit that has led to it.
struct History {
  History() {
    spdlog::set_level(spdlog::level::off);
    TestStore store(test_options(files));
    const auto change_rows = [](TestTransaction& t, int64_t first, int64_t count) {
      t.insert("a", numbered_rows(first, count));
      t.update("a", [](TestRow& row) { return row.k % 16 == 0 && (row.v = "new"); });
      t.remove("a", [&](const TestRow& row) { return row.k < first && row.k % 3 == 1; });
    };
    in_transaction(store, [&](TestTransaction& t) {
      t.create("a");
      t.create_sequence("s");
      t.nextval("s");
      change_rows(t, 0, 100);
    });
    in_transaction(store, [&](TestTransaction& t) { change_rows(t, 100, 2); });
    // A checkpoint removes the log, but an open file lives on.
    DataDirectory directory(files, "/data");
    const std::string path = directory.path_of(FileKind::Log, 1);
    const auto first_log = files->open(path, OpenMode::Read);
    store.checkpoint();
    in_transaction(store, [&](TestTransaction& t) { change_rows(t, 102, 2); });
    std::string bytes(first_log->size(), '\0');
    first_log->read(0, std::as_writable_bytes(std::span(bytes)));
    write_file(directory, path, bytes);
    read_log(directory, 1, [&](std::string_view record) { records.emplace_back(record); });
  }

  std::shared_ptr<FileSystem> files = make_memory_file_system();
  std::vector<std::string> records;
};

const History& history() {
  static const History made;
  return made;
}

void write_first_manifest(DataDirectory& directory) {
  static const StoreState first{.metadata = catalog().empty->changed(catalog().first_records)};
  write_manifest(directory, {first, catalog().first_id, 1});
}

// Recovery reports whatever goes wrong as damage, so a failed check shows only in the detail.
template <typename Call>
bool accepts_files(const Call& call) {
  return accepts([&] {
    try {
      call();
    } catch (const SqlError& error) {
      if (error.detail().find("internal error") != std::string::npos)
        report_finding(error.detail());
      throw;
    }
  });
}

// Each record is a group of its own.
void write_log(DataDirectory& directory, const std::vector<std::string_view>& records) {
  for (const uint64_t number : directory.numbers_of(FileKind::Log)) {
    directory.files().remove(directory.path_of(FileKind::Log, number));
  }
  LogWriter writer(directory, create_log_file(directory, {}));
  for (const std::string_view& record : records) writer.append({&record, 1});
}

// `damage` is an offset of two bytes, and what to write there. With nothing, the log ends there.
void damage_log(DataDirectory& directory, std::string_view damage,
                const std::vector<std::string_view>& records) {
  Input input(damage);
  const size_t low = input.byte();
  const size_t offset = low + size_t{input.byte()} * 256;
  const auto file = directory.files().open(directory.path_of(FileKind::Log, 1), OpenMode::Update);
  input.rest().empty() ? file->truncate(offset) : file->write(offset, input.rest());
  size_t count = 0;
  accepts_files([&] {
    read_log(directory, 1, [&](std::string_view record) {
      require(count < records.size() && record == records[count++],
              "a damaged log yields only the first of its records");
    });
  });
}

void read_column(const Segment& segment, uint32_t column) {
  const ColumnStats stats = segment.stats(column);
  ColumnDataPtr data = segment.cached(column);
  if (!data) {
    const StoredPart& part = *segment.part()->stored();
    data = part.read_column(*part.read_footer(), segment.block(), column, nullptr);
  }
  const Vector values = data->read(0, std::min(segment.row_count(), max_rows_read));
  if (!values.type().is_orderable()) return;
  to_comparable(values);
  if (!stats.min.is_null() && !stats.max.is_null()) compare_values(stats.min, stats.max);
}

void read_part(const MarkedPart& entry) {
  const Part& part = *entry.part;
  const FooterPtr footer = part.stored() ? part.stored()->read_footer() : nullptr;
  for (uint32_t block = 0; block < part.shape().block_count; ++block) {
    for (uint32_t column = 0; column < part.columns()->size(); ++column) {
      accepts_files([&] { read_column({entry, footer, block, part.columns()}, column); });
    }
  }
}

// For each part of each table, its live rows.
std::map<std::pair<Oid, PartId>, uint64_t> live_rows_of(const StoreState& state) {
  std::map<std::pair<Oid, PartId>, uint64_t> rows;
  for (const auto& [id, table] : state.tables) {
    for (const auto& [part, entry] : table.version->parts())
      rows[{id, part}] = entry.unmarked_rows();
  }
  return rows;
}

void check_checkpoint(DataDirectory& directory, const Manifest& contents) {
  write_manifest(directory, contents);
  MemoryPool memory;
  PartFiles files(directory, nullptr, memory, 0, PartLimits::under(memory_limit));
  try {
    const Manifest again = read_manifest(directory, catalog().empty, files, nullptr);
    require(live_rows_of(again.state) == live_rows_of(contents.state),
            "a checkpoint keeps every row");
  } catch (const SqlError& error) {
    report_finding(fmt::format("a checkpoint is refused: {}. {}", error.message(), error.detail()));
  }
}

// The commit's changes to one table, or with table zero, all its others. Sketches, which would
// make up most of it, are left empty.
format_1::Commit part_of(format_1::Commit commit, Oid table) {
  auto& tables = *commit.mutable_tables();
  tables.erase(std::remove_if(tables.begin(), tables.end(),
                              [&](const auto& change) { return change.table() != table; }),
               tables.end());
  for (format_1::TableChange& change : tables) {
    for (auto& [column, sketch] : *change.mutable_sketches()) sketch.clear();
  }
  if (table == 0) return commit;
  format_1::Commit only_tables;
  *only_tables.mutable_tables() = tables;
  return only_tables;
}

// The sample's manifest and log, cut down to one table at a time.
std::vector<std::string> seeds_of_format_1() {
  const DataDirectory& sample = sample_directory();
  const std::string path = sample.manifest_path();
  format_1::Manifest manifest;
  ASOFDB_CHECK(manifest.ParseFromString(
      std::string(open_envelope(FileKind::Manifest, read_whole_file(sample.files(), path), path))));
  std::vector<format_1::Commit> commits(1);
  ASOFDB_CHECK(commits[0].ParseFromString(manifest.state()));
  read_log(sample, manifest.first_log_file(), [&](std::string_view record) {
    ASOFDB_CHECK(commits.emplace_back().ParseFromString(std::string(record)));
  });
  std::set<Oid> tables = {0};
  for (const format_1::Commit& commit : commits) {
    for (const format_1::TableChange& change : commit.tables()) tables.insert(change.table());
  }

  manifest.set_first_log_file(1);
  std::vector<std::string> seeds;
  for (const Oid table : tables) {
    manifest.set_state(part_of(commits[0], table).SerializeAsString());
    std::string files = piece(manifest.SerializeAsString());
    seeds.push_back(piece("") + files);
    for (const format_1::Commit& commit : std::span(commits).subspan(1)) {
      files += piece(part_of(commit, table).SerializeAsString());
    }
    seeds.push_back(piece("") + files);
    seeds.push_back(piece(choices({100, 0})) + files);
    seeds.push_back(piece(choices({100, 0, 1})) + files);
  }
  return seeds;
}

// The last state of the history, as a manifest lists it.
std::string restoring_record() {
  DataDirectory directory(history().files, "/data");
  write_first_manifest(directory);
  write_log(directory, {history().records.begin(), history().records.end()});
  MemoryPool memory;
  PartFiles files(directory, nullptr, memory, 0, PartLimits::under(memory_limit));
  const StoreState state = recover_store(directory, catalog().empty, files, nullptr).contents.state;
  StoreCommit commit;
  for (const auto& [id, table] : state.tables) {
    commit.tables.push_back({.id = id,
                             .kind = ChangeKind::Restore,
                             .is_new = true,
                             .columns = table.version->columns(),
                             .row_id_count = table.version->next_row_id(),
                             .next_chunk_id = table.version->next_chunk_id()});
    for (const auto& [part_id, part] : table.version->parts()) {
      commit.tables.back().edit.added.push_back(part);
    }
  }
  return encode_stamp({}) + encode_commit(commit, 0);
}

}  // namespace

void run(std::string_view bytes) {
  static const std::shared_ptr<FileSystem> format_1_files = files_with_sample_blocks();
  Input input(bytes);
  const std::string_view damage = input.piece();
  const std::string_view old_manifest = input.piece();
  DataDirectory directory(old_manifest.empty() ? history().files : format_1_files, "/data");
  if (old_manifest.empty()) {
    write_first_manifest(directory);
  } else {
    write_file(directory, directory.manifest_path(),
               wrap_in_envelope(FileKind::Manifest, old_manifest));
  }
  std::vector<std::string_view> records;
  while (!input.rest().empty() && records.size() < 32) records.push_back(input.piece());
  write_log(directory, records);
  if (!damage.empty()) damage_log(directory, damage, records);

  MemoryPool memory(memory_limit);
  PartFiles files(directory, nullptr, memory, memory_limit / 2, PartLimits::under(memory_limit));
  Manifest contents;
  const auto recover = [&] {
    contents = old_manifest.empty()
                   ? recover_store(directory, catalog().empty, files, &memory).contents
                   : read_format_1(directory, catalog().empty, files, memory, false).contents;
  };
  if (!accepts_files(recover)) return;
  for (const auto& [id, table] : contents.state.tables) {
    for (const auto& [part, entry] : table.version->parts()) {
      accepts_files([&] { read_part(entry); });
    }
  }
  check_checkpoint(directory, contents);
}

std::vector<std::string> seeds() {
  std::vector<std::string> seeds = seeds_of_format_1();
  std::string files = piece("");
  seeds.push_back(piece("") + files + piece(restoring_record()));
  for (const std::string& record : history().records) {
    files += piece(record);
    seeds.push_back(piece("") + files);
  }
  seeds.push_back(piece(choices({100, 0, 1})) + files);
  return seeds;
}

}  // namespace asofdb::fuzz
