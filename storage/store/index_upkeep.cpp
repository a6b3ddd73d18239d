#include "storage/store/index_upkeep.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <map>

#include "storage/index/index_cursor.h"
#include "storage/table/index_build.h"

namespace asofdb {
namespace {

bool lacks_some_index(const Part& part, const IndexSpecs& indexes, const StoredColumns& columns) {
  return std::ranges::any_of(
      indexes, [&](const IndexSpecPtr& index) { return lacks_index(part, *index, columns); });
}

// The newest first, as those are searched most.
std::vector<PartId> parts_that_lack_indexes(const StoreState& state, Oid table) {
  std::vector<PartId> lacking;
  const TableVersion* version = state.find_table(table);
  const IndexSpecs indexes = state.metadata->indexes_of(table);
  if (!version || indexes.empty()) return lacking;
  for (const auto& [id, entry] : version->parts()) {
    if (lacks_some_index(*entry.part, indexes, *version->columns())) lacking.push_back(id);
  }
  std::ranges::reverse(lacking);
  return lacking;
}

Task<void> index_committed_part(Oid table, PartId id, Committer& committer,
                                Cancellation& cancellation) {
  const std::shared_ptr<const StoreState> state = committer.state();
  const TableVersion* version = state->find_table(table);
  const MarkedPart* entry = version ? version->parts().find(id) : nullptr;
  if (!entry) co_return;
  const IndexSpecs indexes = state->metadata->indexes_of(table);
  const IndexBuild build{version->columns(), version->is_temporary(), &cancellation};
  PartIndexes& files = entry->part->stored()->file()->indexes();
  try {
    co_await build_missing_indexes(entry->part, indexes, build);
  } catch (const SqlError& error) {
    if (error.state() != SqlState::DataCorrupted) throw;
    spdlog::error("could not build an index: {} {}", error.message(), error.detail());
    for (const IndexSpecPtr& index : indexes) files.note_failed_build(index->id);
  }
  // One may have been dropped meanwhile.
  const std::vector<uint32_t> remaining = committer.state()->metadata->index_ids_of(table);
  for (const IndexSpecPtr& index : indexes) {
    const IndexFilePtr file = files.find(index->id);
    if (file && std::ranges::count(remaining, index->id) == 0) files.detach(*file);
  }
}

void copy_whole_file(File& source, File& target, const std::function<void()>& check) {
  std::string piece(size_t{1} << 20, '\0');
  for (uint64_t offset = 0; offset < source.size(); offset += piece.size()) {
    if (check) check();
    const size_t size = source.read(offset, std::as_writable_bytes(std::span(piece)));
    target.write(offset, {piece.data(), size});
  }
}

}  // namespace

void attach_index_files(const StoreState& state, IndexFiles& files) {
  std::map<PartId, std::vector<IndexFilePtr>> by_part;
  for (IndexFilePtr& file : files.list()) by_part[file->name().part].push_back(std::move(file));
  for (const auto& [table, stored] : state.tables) {
    const std::vector<uint32_t> indexes = state.metadata->index_ids_of(table);
    if (indexes.empty()) continue;
    for (const auto& [id, entry] : stored.version->parts()) {
      for (IndexFilePtr& file : by_part[id]) {
        if (!entry.part->stored() || std::ranges::count(indexes, file->name().index) == 0) continue;
        entry.part->stored()->file()->indexes().attach(file);
      }
    }
    files.note_missing();
  }
}

Task<void> index_committed_parts(Oid table, Committer& committer, Cancellation& cancellation) {
  const std::vector<PartId> lacking = parts_that_lack_indexes(*committer.state(), table);
  for (const PartId part : lacking) {
    co_await index_committed_part(table, part, committer, cancellation);
  }
}

void keep_index_files(const TableVersion& table, std::span<const uint32_t> indexes) {
  for (const auto& [id, entry] : table.parts()) {
    if (!entry.part->stored()) continue;
    const PartFile& file = *entry.part->stored()->file();
    file.indexes().keep_only(indexes);
    if (file.indexes().all().size() < indexes.size()) file.owner().indexes().note_missing();
  }
}

void verify_index_file(const IndexFile& file) {
  try {
    IndexCursor(file, IndexAccess::Streaming).verify();
  } catch (const SqlError& error) {
    throw SqlError(error).with_detail(
        error.detail() +
        " No row is lost: remove the file, or run REINDEX, to have it built again.");
  }
}

void copy_index_files(const StoredPart& part, DataDirectory& target,
                      const std::function<void()>& check) {
  for (const IndexFilePtr& file : part.file()->indexes().all()) {
    try {
      verify_index_file(*file);
    } catch (const SqlError& error) {
      if (error.state() != SqlState::DataCorrupted) throw;
      part.file()->give_up_index(*file, error);
      continue;
    }
    const auto copy = target.files().open(
        target.folder_of(FileKind::Index) + "/" + file->name().text(), OpenMode::Replace);
    copy_whole_file(*file->open(), *copy, check);
    target.sync(*copy);
  }
}

}  // namespace asofdb
