#include "storage/store/damage.h"

#include "storage/part/stored_part.h"

namespace asofdb {
namespace {

DamagedRows rows_at(const DamagedPlace& place, Oid table, const PartMarks& deleted) {
  const BlockExtents* block = place.footer ? &(*place.footer)[place.block] : nullptr;
  DamagedRows rows{table, block ? block->row_count - deleted.of(place.block).count()
                                : place.part.row_count() - deleted.count()};
  const StoredColumns& columns = *place.part.columns();
  for (size_t i = 0; i < columns.size(); ++i) {
    rows.stats.emplace(columns[i].id, block ? block->columns[i].stats : place.part.stats_at(i));
  }
  return rows;
}

}  // namespace

SqlError explain_damage(const StoreState& state, const SqlError& error, const DamagedPlace& place) {
  for (const auto& [id, table] : state.tables) {
    if (const MarkedPart* entry = table.version->parts().find(place.part.id())) {
      DamagedRows rows = rows_at(place, id, entry->marks);
      if (const auto& declared = table.version->partitioning()) {
        std::erase_if(rows.stats, [&](const auto& each) { return each.first != declared->column; });
      }
      return state.metadata->explain(error, rows);
    }
  }
  return error;
}

TableDamage find_damage(const TableVersion& table, const Cancellation* cancellation) {
  TableDamage found;
  for (const auto& [id, entry] : table.parts()) {
    if (cancellation) cancellation->check();
    const StoredPart* part = entry.part->stored();
    if (!part) continue;
    for (StoredPart::Damage& damage : part->verify(entry.marks)) {
      found.errors.push_back(std::move(damage.error));
      if (damage.rows.empty()) {
        found.removal.removed.push_back(id);
      } else {
        found.removal.deleted.emplace_back(id, std::move(damage.rows));
      }
    }
  }
  return found;
}

}  // namespace asofdb
