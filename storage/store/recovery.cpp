#include "storage/store/recovery.h"

#include <algorithm>

#include "storage/part/stored_part.h"
#include "storage/records/commit_codec.h"
#include "storage/store/index_upkeep.h"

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

void for_each_stored_part(const StoreState& state,
                          const std::function<void(const StoredPart&, const PartMarks&)>& visit) {
  for (const auto& [id, table] : state.tables) {
    if (table.version->is_temporary()) continue;
    for (const auto& [part_id, entry] : table.version->parts()) {
      if (const StoredPart* part = entry.part->stored()) visit(*part, entry.marks);
    }
  }
}

void write_store(DataDirectory& directory, const StoreState& state, uint64_t next_id,
                 const std::function<void()>& check) {
  directory.create_folders();
  for_each_stored_part(state, [&](const StoredPart& part, const PartMarks& deleted) {
    const auto file =
        directory.files().open(directory.path_of(FileKind::Block, part.id()), OpenMode::Replace);
    part.copy(deleted, [&](uint64_t offset, std::string_view bytes) {
      if (check) check();
      file->write(offset, bytes);
    });
    directory.sync(*file);
    copy_index_files(part, directory, check);
  });
  directory.sync_folder(FileKind::Block);
  directory.sync_folder(FileKind::Index);
  write_manifest(directory, {state, next_id, create_log_file(directory, {}).file});
}

RecoveredStore recover_store(const DataDirectory& directory,
                             std::shared_ptr<const Metadata> empty_metadata, PartFiles& files,
                             MemoryPool* tail_memory) {
  RecoveredStore store{read_manifest(directory, std::move(empty_metadata), files, tail_memory)};
  Manifest& contents = store.contents;
  store.log_end = read_log(directory, contents.first_log_file, [&](std::string_view record) {
    store.log_bytes += record.size();
    const CommitStamp stamp = take_stamp(record);
    const DecodedCommit decoded = decode_commit(record, contents.state, files, tail_memory);
    contents.state.apply(decoded.commit, stamp, tail_memory);
    contents.next_id = std::max(contents.next_id, decoded.next_id);
  });
  return store;
}

}  // namespace asofdb
