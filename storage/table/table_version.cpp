#include "storage/table/table_version.h"

#include <algorithm>

#include "storage/part/chunk.h"
#include "storage/part/stored_part.h"

namespace asofdb {
namespace {

constexpr PartKey last_part_key{no_row_id, no_row_id};

// The main run's parts hold disjoint spans of ids.
bool fits_in_main_run(const PartTree& tree, const Part& part) {
  const auto* before = tree.floor({part.last_id(), last_part_key.part});
  return before == nullptr || before->second->last_id() < part.first_id();
}

}  // namespace

SqlError concurrent_update() {
  return {SqlState::SerializationFailure, "could not serialize access due to concurrent update"};
}

void add_marks(MarkedParts& parts, const MarkedPart& more) {
  MarkedPart united = more;
  if (const MarkedPart* earlier = parts.find(more.part->id())) {
    united.marks.add(earlier->marks);
    // Two versions of a chunk share an id. Keep the longer, which has all the marked rows.
    if (earlier->part->row_count() > more.part->row_count()) united.part = earlier->part;
  }
  parts.put(more.part->id(), std::move(united));
}

TableVersion::TableVersion(StoredColumnsPtr columns, RowId first_row_id, bool is_temporary)
    : columns_(std::move(columns)),
      next_row_id_(first_row_id),
      next_chunk_id_(first_row_id < first_uncommitted_row_id ? first_chunk_id
                                                             : first_uncommitted_chunk_id),
      sketches_(std::make_shared<TableSketches>()),
      is_temporary_(is_temporary) {}

uint64_t TableVersion::total(uint64_t RunTotals::* figure) const {
  uint64_t sum = 0;
  for (const RunTotals& run : totals_) sum += run.*figure;
  return sum;
}

TableVersion TableVersion::only(std::span<const PartId> parts) const {
  TableVersion some = *this;
  some.parts_ = {};
  some.trees_ = {};
  some.totals_ = {};
  for (const PartId part : parts) some.add(part_to_change(part));
  return some;
}

const MarkedPart& TableVersion::part_to_change(PartId part) const {
  const MarkedPart* entry = parts_.find(part);
  if (!entry) throw PartsHaveMoved();
  return *entry;
}

// The numbers come round again long after their chunks have been sealed.
PartId TableVersion::take_chunk_id() {
  const PartId id = next_chunk_id_++;
  if (next_chunk_id_ % first_chunk_id == 0) next_chunk_id_ -= first_chunk_id;
  return id;
}

void TableVersion::count_in(const MarkedPart& entry, int sign) {
  const Part::Shape& part = entry.part->shape();
  RunTotals& totals = totals_[static_cast<size_t>(part.run)];
  const auto add = [sign](uint64_t& total, uint64_t figure) {
    total = sign > 0 ? total + figure : total - figure;
  };
  add(totals.blocks, part.block_count);
  add(totals.rows, part.row_count);
  add(totals.live_rows, entry.unmarked_rows());
  add(entry.part->chunk() ? totals.unsealed_bytes : totals.file_bytes, part.stored_bytes);
  if (entry.part->chunk()) add(totals.unsealed_rows, part.row_count);
}

void TableVersion::add(MarkedPart added) {
  if (added.unmarked_rows() == 0) return;
  if (added.part->id() == 0) added.part = added.part->chunk()->renamed(take_chunk_id());
  const Part& part = *added.part;
  PartTree& tree = trees_[static_cast<size_t>(part.run())];
  if (parts_.contains(part.id()) || (part.run() == Run::Main && !fits_in_main_run(tree, part))) {
    throw PartsHaveMoved();
  }
  count_in(added, 1);
  tree.put(PartKey::of(part), added.part);
  parts_.put(part.id(), std::move(added));
}

void TableVersion::remove(PartId part) {
  const MarkedPart& entry = part_to_change(part);
  count_in(entry, -1);
  trees_[static_cast<size_t>(entry.part->run())].erase(PartKey::of(*entry.part));
  parts_.erase(part);
}

void TableVersion::replace(const MarkedPart& entry, MarkedPart changed) {
  const Part& part = *changed.part;
  count_in(entry, -1);
  count_in(changed, 1);
  if (changed.part != entry.part) {
    trees_[static_cast<size_t>(part.run())].put(PartKey::of(part), changed.part);
  }
  parts_.put(part.id(), std::move(changed));
}

uint64_t TableVersion::delete_rows(PartId part, const PartMarks& rows) {
  const MarkedPart& entry = part_to_change(part);
  MarkedPart changed = entry;
  changed.marks.add(rows);
  if (changed.marks.count() > changed.part->row_count() ||
      changed.marks.block_count() > changed.part->shape().block_count) {
    throw SqlError(SqlState::DataCorrupted, "part {} lacks rows that are to be deleted", part);
  }
  const uint64_t count = changed.marks.count() - entry.marks.count();
  if (changed.unmarked_rows() == 0) {
    remove(part);
  } else {
    replace(entry, std::move(changed));
  }
  return count;
}

void TableVersion::apply(const TableEdit& edit) {
  for (const PartId part : edit.removed) remove(part);
  for (const auto& [part, rows] : edit.deleted) {
    if (delete_rows(part, rows) != rows.count()) throw PartsHaveMoved();
  }
  for (const MarkedPart& part : edit.added) add(part);
  for (const auto& [part, place] : edit.moved) {
    const MarkedPart entry = part_to_change(part);
    if (!entry.part->stored()) throw PartsHaveMoved();
    remove(part);
    add({entry.part->stored()->placed(place), entry.marks});
  }
  if (edit.expired_before) expired_before_ = std::max(expired_before_, *edit.expired_before);
}

void TableVersion::append_to_tail(Run run, const Batch& rows, MemoryPool* pool) {
  for (uint32_t done = 0; done < rows.size;) {
    const auto* last = tree(run).floor(last_part_key);
    const Chunk* chunk = last ? last->second->chunk() : nullptr;
    if (chunk && chunk->row_count() == max_chunk_rows) chunk = nullptr;
    const auto count = static_cast<uint32_t>(
        std::min<uint64_t>(rows.size - done, max_chunk_rows - (chunk ? chunk->row_count() : 0)));
    const Batch sliced = count == rows.size ? Batch() : rows.slice(done, count);
    const Batch& piece = count == rows.size ? rows : sliced;
    if (chunk) {
      const MarkedPart& entry = part_to_change(chunk->id());
      replace(entry, {chunk->extended(columns_, piece), entry.marks});
    } else {
      add({Chunk::create(take_chunk_id(), run, columns_, piece, pool)});
    }
    done += count;
  }
}

}  // namespace asofdb
