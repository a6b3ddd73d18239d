#include "storage/store/recovery.h"

#include <algorithm>

#include "storage/records/commit_codec.h"

namespace asofdb {
namespace {

std::string creation_flag_path(const DataDirectory& directory) {
  return directory.path() + "/creating";
}

}  // namespace

bool holds_store(const DataDirectory& directory) {
  FileSystem& files = directory.files();
  if (files.exists(directory.manifest_path())) return true;
  const bool has_traces = files.exists(directory.folder_of(FileKind::Log)) ||
                          files.exists(directory.folder_of(FileKind::Block)) ||
                          files.exists(directory.end_mark_path());
  if (!has_traces || files.exists(creation_flag_path(directory))) return false;
  throw damaged_file(directory.manifest_path(),
                     "It is missing, as in a backup that did not finish.");
}

void begin_creation(DataDirectory& directory) {
  directory.files().sync_directory(parent_directory(directory.path()));
  directory.files().open(creation_flag_path(directory), OpenMode::Replace);
  directory.sync_folder(FileKind::Manifest);
}

void end_creation(DataDirectory& directory) {
  const std::string flag = creation_flag_path(directory);
  if (directory.files().exists(flag)) directory.files().remove(flag);
}

void write_store(DataDirectory& directory, const StoreState& state, uint64_t next_id,
                 const std::function<void()>& check) {
  directory.create_folders();
  for (const StoredBlockPtr& block : state.blocks()) {
    if (check) check();
    const std::string contents = block->verified_contents();
    const auto file = directory.files().open(directory.path_of(FileKind::Block, block->number()),
                                             OpenMode::Replace);
    file->write(0, contents);
    directory.sync(*file);
  }
  write_manifest(directory, state, next_id, create_log_file(directory, {}).file);
}

void write_manifest(DataDirectory& directory, const StoreState& state, uint64_t next_id,
                    uint64_t first_log_file) {
  const std::string manifest = encode_manifest(state, next_id, first_log_file);
  directory.sync_folder(FileKind::Block);
  directory.prepare(directory.manifest_path(), wrap_in_envelope(FileKind::Manifest, manifest));
  directory.publish(directory.manifest_path());
}

RecoveredStore recover_store(const DataDirectory& directory,
                             std::shared_ptr<const Metadata> empty_metadata, BlockFiles& files,
                             MemoryPool* tail_memory) {
  RecoveredStore store;
  store.state.metadata = std::move(empty_metadata);
  const auto apply = [&](const DecodedCommit& decoded) {
    store.state.apply(decoded.commit, tail_memory);
    store.next_id = std::max(store.next_id, decoded.next_id);
    for (const TableChange& change : decoded.commit.tables) {
      collect_blocks(change.appended, store.named_blocks);
    }
  };

  const std::string path = directory.manifest_path();
  const std::string bytes = read_whole_file(directory.files(), path);
  const std::string_view payload = open_envelope(FileKind::Manifest, bytes, path);
  try {
    const DecodedCommit manifest = decode_manifest(payload, files);
    apply(manifest);
    store.first_log_file = manifest.first_log_file;
  } catch (const SqlError& error) {
    if (error.state() == SqlState::OutOfMemory) throw;
    throw damaged_file(path, fmt::format("It cannot be applied: {}.", error.message()));
  }

  store.log_end = read_log(directory, store.first_log_file, [&](std::string_view record) {
    apply(decode_commit(record, store.state, files));
    store.log_bytes += record.size();
  });
  return store;
}

}  // namespace asofdb
