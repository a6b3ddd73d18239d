#include "storage/records/manifest.h"

#include "storage/records/commit_codec.h"

namespace asofdb {
namespace {

// The file starts with an envelope that holds:
//   u64 first log file   u64 next id   the last commit's stamp
// Each record follows its u32 size and a u64 checksum that is seeded with its offset. An empty
// record ends the file.
constexpr size_t manifest_header_bytes = envelope_bytes + 2 * sizeof(uint64_t) + commit_stamp_bytes;
constexpr size_t record_header_bytes = sizeof(uint32_t) + sizeof(uint64_t);

constexpr size_t max_parts_in_record = 1024;
constexpr size_t buffered_bytes = size_t{1} << 20;

bool is_bulky(const MarkedPart& entry) {
  return entry.part->chunk() || !entry.marks.empty();
}

class DiscardingFile final : public File {
 public:
  uint64_t size() override { return 0; }
  size_t read(uint64_t, std::span<std::byte>) override { return 0; }
  void write(uint64_t, std::string_view) override {}
  void truncate(uint64_t) override {}
  void sync() override {}
};

class ManifestWriter {
 public:
  ManifestWriter(File& file, const Manifest& manifest) : file_(file) {
    std::string header;
    append_number(header, manifest.first_log_file);
    append_number(header, manifest.next_id);
    buffer_ =
        wrap_in_envelope(FileKind::Manifest, header + encode_stamp(manifest.state.last_commit));
  }

  void add(const StoreCommit& commit) {
    if (const std::string record = encode_commit(commit, 0); !record.empty()) add_record(record);
  }

  void add_table(Oid id, const TableVersion& table) {
    const TableChange next{.id = id,
                           .kind = ChangeKind::Restore,
                           .columns = table.columns(),
                           .next_chunk_id = table.next_chunk_id()};
    StoreCommit commit{{next}};
    TableChange& change = commit.tables[0];
    change.is_new = true;
    change.partitioning = table.partitioning();
    change.view_state = table.view_state();
    change.journals = table.journals();
    change.row_id_count = table.next_row_id();
    // A table that is all tail stores no sketches: recovery rebuilds them from its rows.
    if (table.total(&RunTotals::file_bytes) > 0) change.sketches = table.sketches().all();
    for (const auto& [part_id, part] : table.parts()) {
      const std::vector<MarkedPart>& added = change.edit.added;
      if (added.size() == max_parts_in_record || (!added.empty() && is_bulky(added.back()))) {
        add(commit);
        change = next;
      }
      change.edit.added.push_back(part);
    }
    add(commit);
  }

  uint64_t finish() {
    add_record({});
    flush();
    return written_;
  }

 private:
  void add_record(std::string_view record) {
    const uint64_t offset = written_ + buffer_.size();
    append_number(buffer_, static_cast<uint32_t>(record.size()));
    append_number(buffer_, file_checksum(record, offset));
    buffer_ += record;
    if (buffer_.size() >= buffered_bytes) flush();
  }

  void flush() {
    file_.write(written_, buffer_);
    written_ += std::exchange(buffer_, {}).size();
  }

  File& file_;
  std::string buffer_;
  uint64_t written_ = 0;
};

class ManifestReader {
 public:
  explicit ManifestReader(const DataDirectory& directory)
      : path_(directory.manifest_path()),
        file_(directory.files().open(path_, OpenMode::Read)),
        size_(file_->size()) {}

  std::string take(size_t count) {
    if (count > size_ - offset_) throw damaged_file(path_, "It is cut short.");
    std::string bytes(count, '\0');
    offset_ += file_->read(offset_, std::as_writable_bytes(std::span(bytes)));
    return bytes;
  }

  // Empty at the end.
  std::string next_record() {
    const uint64_t offset = offset_;
    const std::string header = take(record_header_bytes);
    std::string record = take(number_at<uint32_t>(header, 0));
    if (file_checksum(record, offset) != number_at<uint64_t>(header, sizeof(uint32_t)) ||
        (record.empty() && offset_ != size_)) {
      throw damaged_file(path_, "Its checksum does not match.");
    }
    return record;
  }

 private:
  std::string path_;
  std::unique_ptr<File> file_;
  uint64_t size_;
  uint64_t offset_ = 0;
};

uint64_t write_manifest_to(File& file, const Manifest& manifest) {
  const StoreState& state = manifest.state;
  ManifestWriter writer(file, manifest);
  StoreCommit definitions{.records = state.metadata->records()};
  for (const auto& [id, counter] : state.counters)
    definitions.counters.push_back({id, true, counter});
  writer.add(definitions);
  for (const auto& [id, table] : state.tables) {
    if (!table.version->is_temporary()) writer.add_table(id, *table.version);
  }
  return writer.finish();
}

}  // namespace

uint64_t manifest_size(const StoreState& state) {
  DiscardingFile nowhere;
  return write_manifest_to(nowhere, {state});
}

uint64_t write_manifest(DataDirectory& directory, const Manifest& manifest) {
  uint64_t size = 0;
  directory.prepare(directory.manifest_path(),
                    [&](File& file) { size = write_manifest_to(file, manifest); });
  directory.publish(directory.manifest_path());
  return size;
}

Manifest read_manifest(const DataDirectory& directory, std::shared_ptr<const Metadata> empty,
                       PartFiles& files, MemoryPool* tail_memory) {
  const std::string path = directory.manifest_path();
  ManifestReader reader(directory);
  const std::string envelope = reader.take(manifest_header_bytes);
  std::string_view header = open_envelope(FileKind::Manifest, envelope, path);
  Manifest manifest{.state = {.metadata = std::move(empty)},
                    .next_id = number_at<uint64_t>(header, sizeof(uint64_t)),
                    .first_log_file = number_at<uint64_t>(header, 0)};
  header.remove_prefix(2 * sizeof(uint64_t));
  StoreState& state = manifest.state;
  state.last_commit = take_stamp(header);
  for (std::string record; !(record = reader.next_record()).empty();) {
    blame_file(path, "It", [&] {
      state.apply(decode_commit(record, state, files, tail_memory).commit, state.last_commit,
                  tail_memory);
    });
  }
  return manifest;
}

uint32_t format_of(const DataDirectory& directory) {
  return check_file_header(FileKind::Manifest, ManifestReader(directory).take(file_header_bytes),
                           directory.manifest_path());
}

}  // namespace asofdb
