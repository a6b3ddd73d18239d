// Recovery from a manifest and a log. The input gives their records, which are sealed with the
// right checksums, and then damage to the sealed log. Whatever is recovered must be safe to read,
// and must survive a checkpoint.

#include <spdlog/spdlog.h>

#include <map>

#include "catalog/records/catalog_metadata.h"
#include "common/types/comparable.h"
#include "storage/records/commit_codec.h"
#include "storage/records/records.pb.h"
#include "storage/store/recovery.h"
#include "tests/fuzz/harness/fuzz_target.h"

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

std::shared_ptr<const Metadata> empty_catalog() {
  static const MetadataSeed seed = catalog_seed({});
  return seed.empty;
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

void read_column(const TableSegment& segment, size_t column) {
  const ColumnStats& stats = segment.stats(column);
  const Vector values = segment.read(column)->read(0, std::min(segment.row_count(), max_rows_read));
  if (!values.type().is_orderable()) return;
  to_comparable(values);
  if (!stats.min.is_null() && !stats.max.is_null()) compare_values(stats.min, stats.max);
}

// For each table, the ids of its rows.
std::map<Oid, std::vector<RowId>> live_row_ids(const StoreState& state) {
  std::map<Oid, std::vector<RowId>> tables;
  for (const auto& [id, table] : state.tables) {
    std::vector<RowId>& ids = tables[id];
    for (const TableSegmentPtr& segment : table.version->segments()) {
      const Vector live = segment->row_ids(segment->live_rows());
      ids.insert(ids.end(), live.values<RowId>(), live.values<RowId>() + live.size());
    }
    require(ids.size() == table.version->live_rows(), "a table counts its rows");
    require(std::ranges::adjacent_find(ids, std::greater_equal()) == ids.end(), "row ids ascend");
  }
  return tables;
}

void read_tables(const StoreState& state) {
  for (const auto& [id, table] : state.tables) {
    make_snapshot(table.version.get(), nullptr);
    for (const TableSegmentPtr& segment : table.version->segments()) {
      for (size_t column = 0; column < table.version->columns()->size(); ++column) {
        accepts_files([&] { read_column(*segment, column); });
      }
    }
  }
}

void check_checkpoint(DataDirectory& directory, const StoreState& state) {
  const std::string manifest = encode_manifest(state, 0, 1);
  MemoryPool memory;
  BlockFiles files(directory, nullptr, memory, 0, max_block_rows);
  StoreState again{.metadata = empty_catalog()};
  try {
    again.apply(decode_manifest(manifest, files).commit, nullptr);
  } catch (const SqlError& error) {
    report_finding(fmt::format("a checkpoint is refused: {}. {}", error.message(), error.detail()));
  }
  require(live_row_ids(again) == live_row_ids(state), "a checkpoint keeps every row");
}

// The commit's changes to one table, or with table zero, all its others. Sketches, which would
// make up most of it, are left empty.
stored::Commit part_of(stored::Commit commit, Oid table) {
  auto& tables = *commit.mutable_tables();
  tables.erase(std::remove_if(tables.begin(), tables.end(),
                              [&](const auto& change) { return change.table() != table; }),
               tables.end());
  for (stored::TableChange& change : tables) {
    for (auto& [column, sketch] : *change.mutable_sketches()) sketch.clear();
  }
  if (table != 0) commit.clear_records();
  return commit;
}

}  // namespace

void run(std::string_view bytes) {
  static const std::shared_ptr<FileSystem> file_system = files_with_sample_blocks();
  DataDirectory directory(file_system, "/data");
  Input input(bytes);
  const std::string_view damage = input.piece();
  write_file(directory, directory.manifest_path(),
             wrap_in_envelope(FileKind::Manifest, input.piece()));
  std::vector<std::string_view> records;
  while (!input.rest().empty() && records.size() < 32) records.push_back(input.piece());
  write_log(directory, records);
  if (!damage.empty()) damage_log(directory, damage, records);

  MemoryPool memory(memory_limit);
  BlockFiles files(directory, nullptr, memory, memory_limit / 2, max_block_rows);
  RecoveredStore store;
  if (!accepts_files([&] { store = recover_store(directory, empty_catalog(), files, &memory); })) {
    return;
  }
  read_tables(store.state);
  check_checkpoint(directory, store.state);
}

// The sample's manifest and log, cut down to one table at a time.
std::vector<std::string> seeds() {
  const DataDirectory& sample = sample_directory();
  const std::string path = sample.manifest_path();
  stored::Manifest manifest;
  ASOFDB_CHECK(manifest.ParseFromString(
      std::string(open_envelope(FileKind::Manifest, read_whole_file(sample.files(), path), path))));
  std::vector<stored::Commit> commits = {manifest.state()};
  read_log(sample, manifest.first_log_file(), [&](std::string_view record) {
    ASOFDB_CHECK(commits.emplace_back().ParseFromString(std::string(record)));
  });
  std::set<Oid> tables = {0};
  for (const stored::Commit& commit : commits) {
    for (const stored::TableChange& change : commit.tables()) tables.insert(change.table());
  }

  manifest.set_first_log_file(1);
  std::vector<std::string> seeds;
  for (const Oid table : tables) {
    *manifest.mutable_state() = part_of(commits[0], table);
    std::string files = piece(manifest.SerializeAsString());
    seeds.push_back(piece("") + files);
    for (const stored::Commit& commit : std::span(commits).subspan(1)) {
      files += piece(part_of(commit, table).SerializeAsString());
    }
    seeds.push_back(piece("") + files);
    seeds.push_back(piece(choices({100, 0})) + files);
    seeds.push_back(piece(choices({100, 0, 1})) + files);
  }
  return seeds;
}

}  // namespace asofdb::fuzz
