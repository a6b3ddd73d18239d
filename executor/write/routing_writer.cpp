#include "executor/write/routing_writer.h"

#include <algorithm>
#include <numeric>

#include "common/vector/vector_builder.h"
#include "executor/write/statement_writers.h"
#include "transaction/keys/key_holders.h"

namespace asofdb {
namespace {

constexpr size_t max_gathered_rows = size_t{1} << 18;

BindContext bind_context_of(const QueryContext& query) {
  return {*query.transaction.writer, *query.registry, query.functions};
}

// Strings are copied, since a leaf that gets few would keep those of all the others in memory.
Batch rows_for_leaf(const Batch& rows, Rows wanted) {
  if (wanted.size() == rows.size) return rows;
  Batch some = rows.take(wanted);
  for (Vector& column : some.columns) {
    if (column.layout() == Layout::String && !column.is_constant()) column = column.compacted();
  }
  return some;
}

// Their `addresses` are empty.
std::vector<RowsInLeaf> group_by_leaf(std::span<const uint32_t> leaves) {
  const auto [least, greatest] = std::ranges::minmax(leaves);
  std::vector<RowsInLeaf> groups(greatest - least + 1);
  for (uint32_t row = 0; row < leaves.size(); ++row)
    groups[leaves[row] - least].rows.push_back(row);
  for (uint32_t i = 0; i < groups.size(); ++i) groups[i].leaf = least + i;
  std::erase_if(groups, [](const RowsInLeaf& group) { return group.rows.empty(); });
  return groups;
}

Batch joined_batches(std::vector<Batch> batches) {
  if (batches.size() == 1) return std::move(batches[0]);
  Batch all;
  for (size_t column = 0; column < batches[0].columns.size(); ++column) {
    std::vector<Vector> pieces;
    pieces.reserve(batches.size());
    for (Batch& batch : batches) pieces.push_back(std::move(batch.columns[column]));
    all.columns.push_back(concatenate(pieces[0].type(), pieces));
  }
  all.size = all.columns[0].size();
  return all;
}

// Takes the rows that now belong in another leaf out of `staying`, and returns them.
RowsInLeaf take_leaving(RowsInLeaf& staying, std::span<const uint32_t> new_leaves) {
  const RowsInLeaf all = std::exchange(staying, {staying.leaf});
  RowsInLeaf leaving{all.leaf};
  for (size_t i = 0; i < all.rows.size(); ++i) {
    RowsInLeaf& group = new_leaves[all.rows[i]] == all.leaf ? staying : leaving;
    group.rows.push_back(all.rows[i]);
    group.addresses.push_back(all.addresses[i]);
  }
  return leaving;
}

}  // namespace

RoutingWriter::RoutingWriter(const Modify& node, QueryContext& query)
    : node_(node),
      query_(query),
      tree_(PartitionTree::of(*query.transaction.writer->catalog(), node.table->oid)),
      checker_(node, query.functions),
      router_(*tree_, bind_context_of(query)),
      leaves_(node, *tree_, bind_context_of(query), query),
      gathered_bytes_(query.memory) {}

std::vector<uint32_t> RoutingWriter::route(const Batch& rows) {
  checker_.check(rows);
  return router_.leaves_of(rows);
}

MemberRow RoutingWriter::locate(RowAddress row) {
  if (node_.on_conflict) return holders_.at(row);
  if (!scanned_) scanned_.emplace(query_.transaction.rows.of_partitioned(*node_.table));
  return scanned_->find(row);
}

std::vector<RowsInLeaf> RoutingWriter::locate(std::span<const RowAddress> rows) {
  std::vector<MemberRow> found;
  found.reserve(rows.size());
  for (const RowAddress row : rows) found.push_back(locate(row));
  return by_leaf(found);
}

TableWriter* RoutingWriter::earlier_writer(uint32_t leaf) const {
  const TablePtr& table = tree_->leaves[leaf].table;
  return query_.writers->has_written(*table) ? &query_.writers->writer_for(table) : nullptr;
}

Task<void> RoutingWriter::insert(Batch rows) {
  if (rows.size == 0) co_return;
  std::vector<uint32_t> leaves = route(rows);
  const bool is_scattered = std::ranges::count(leaves, leaves[0]) < rows.size;
  if (gathered_.empty() && !is_scattered)
    co_return co_await insert_into(leaves[0], std::move(rows));
  if (node_.action != ModifyAction::Insert) {
    co_return co_await insert_routed(std::move(rows), std::move(leaves));
  }
  gathered_bytes_.add(rows.byte_size());
  gathered_.push_back(std::move(rows));
  gathered_leaves_.insert(gathered_leaves_.end(), leaves.begin(), leaves.end());
  constexpr size_t parts_of_share = 16;
  if (!is_scattered || gathered_leaves_.size() >= max_gathered_rows ||
      gathered_bytes_.bytes() >= query_.memory_share() / parts_of_share) {
    co_await insert_gathered();
  }
}

Task<void> RoutingWriter::insert_gathered() {
  if (gathered_.empty()) co_return;
  co_await insert_routed(joined_batches(std::exchange(gathered_, {})),
                         std::exchange(gathered_leaves_, {}));
  gathered_bytes_.resize(0);
}

Task<void> RoutingWriter::insert_routed(Batch rows, std::vector<uint32_t> leaves) {
  for (const RowsInLeaf& group : group_by_leaf(leaves)) {
    for (Rows left = group.rows; !left.empty();) {
      const size_t count = std::min<size_t>(left.size(), query_.batch_rows());
      query_.check_in();
      co_await insert_into(group.leaf, rows_for_leaf(rows, left.first(count)));
      left = left.subspan(count);
    }
  }
}

Task<void> RoutingWriter::insert_into(uint32_t leaf, Batch rows) {
  LeafWriter& target = *co_await leaves_.open(leaf);
  const size_t bytes = rows.byte_size();
  co_await target.writer().insert(target.in_own_order(std::move(rows)));
  co_await leaves_.note_written(leaf, bytes);
}

Task<std::vector<RowAddress>> RoutingWriter::insert_unless_taken(
    Batch rows, std::span<const uint32_t> /*arbiters*/, bool locks_holders) {
  std::vector<RowAddress> holders(rows.size);
  holders_.clear();
  if (rows.size == 0) co_return holders;
  for (const RowsInLeaf& group : group_by_leaf(route(rows))) {
    LeafWriter& target = *co_await leaves_.open(group.leaf);
    Batch own = target.in_own_order(rows_for_leaf(rows, group.rows));
    const size_t bytes = own.byte_size();
    const std::vector<RowAddress> found = co_await target.writer().insert_unless_taken(
        std::move(own), target.arbiters(), locks_holders);
    for (size_t i = 0; i < found.size(); ++i) {
      RowAddress& holder = holders[group.rows[i]] = found[i];
      if (holder >= touched_by_statement) continue;
      holder = address_in_group(holder, id_shift_of_member(group.leaf));
      holders_.emplace(holder, MemberRow{group.leaf, found[i]});
    }
    co_await leaves_.note_written(group.leaf, bytes);
  }
  co_return holders;
}

// Rows leave before any arrives, so that a key which one gives up is free for another.
Task<void> RoutingWriter::update(std::span<const RowAddress> addresses, Batch /*old_rows*/,
                                 Batch rows) {
  const std::vector<uint32_t> new_leaves = route(rows);
  std::vector<uint32_t> moved;
  for (RowsInLeaf& staying : locate(addresses)) {
    const RowsInLeaf leaving = take_leaving(staying, new_leaves);
    if (!leaving.rows.empty()) co_await move_out(leaving, rows);
    if (!staying.rows.empty()) co_await update_in_place(staying, rows);
    moved.insert(moved.end(), leaving.rows.begin(), leaving.rows.end());
  }
  if (moved.empty() || query_.transaction.writer->is_stale()) co_return;
  std::ranges::sort(moved);
  std::vector<uint32_t> targets;
  targets.reserve(moved.size());
  for (const uint32_t row : moved) targets.push_back(new_leaves[row]);
  co_await insert_routed(rows.take(moved), std::move(targets));
}

Task<void> RoutingWriter::move_out(const RowsInLeaf& leaving, const Batch& rows) {
  if (node_.on_conflict) {
    throw SqlError(SqlState::FeatureNotSupported, "invalid ON UPDATE specification")
        .with_detail("The updated row would belong in another partition than the existing one.");
  }
  LeafWriter& source = *co_await leaves_.open(leaving.leaf);
  Batch old_rows = co_await source.old_rows(leaving.addresses);
  co_await source.writer().move_out(leaving.addresses, std::move(old_rows),
                                    source.in_own_order(rows.take(leaving.rows)));
}

Task<void> RoutingWriter::update_in_place(const RowsInLeaf& staying, const Batch& rows) {
  LeafWriter& target = *co_await leaves_.open(staying.leaf);
  Batch old_rows = co_await target.old_rows(staying.addresses);
  Batch own = target.in_own_order(rows_for_leaf(rows, staying.rows));
  const size_t bytes = own.byte_size();
  co_await target.writer().update(staying.addresses, std::move(old_rows), std::move(own));
  co_await leaves_.note_written(staying.leaf, bytes);
}

Task<void> RoutingWriter::remove(std::span<const RowAddress> addresses, Batch /*old_rows*/) {
  for (const RowsInLeaf& group : locate(addresses)) {
    LeafWriter& target = *co_await leaves_.open(group.leaf);
    Batch old_rows = co_await target.old_rows(group.addresses);
    co_await target.writer().remove(group.addresses, std::move(old_rows));
  }
}

bool RoutingWriter::has_touched(RowAddress row) {
  if (row == touched_by_statement) return true;
  const auto [leaf, address] = locate(row);
  const TableWriter* writer = earlier_writer(leaf);
  return writer != nullptr && writer->has_touched(address);
}

Task<void> RoutingWriter::recognize_upserted(std::span<RowAddress> rows) {
  for (RowsInLeaf& group : locate(rows)) {
    TableWriter* writer = earlier_writer(group.leaf);
    if (writer == nullptr) continue;
    co_await writer->recognize_upserted(group.addresses);
    for (size_t i = 0; i < group.rows.size(); ++i) {
      if (group.addresses[i] == touched_by_statement) rows[group.rows[i]] = touched_by_statement;
    }
  }
}

Task<Batch> RoutingWriter::fetch(std::span<const RowAddress> rows) {
  std::vector<Batch> pieces;
  std::vector<uint32_t> places(rows.size());
  uint32_t next = 0;
  for (const RowsInLeaf& group : locate(rows)) {
    LeafWriter& source = *co_await leaves_.open(group.leaf);
    pieces.push_back(source.in_root_order(co_await source.writer().fetch(group.addresses)));
    for (const uint32_t row : group.rows) places[row] = next++;
  }
  co_return joined_batches(std::move(pieces)).take(places);
}

}  // namespace asofdb
