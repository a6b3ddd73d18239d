#include "storage/table/table_group.h"

#include <algorithm>

#include "common/types/comparable.h"

namespace asofdb {
namespace {

void add_as_member(const TableVersion& version, const StoredColumnsPtr& columns,
                   std::vector<TableVersion>& versions) {
  if (!version.parts().empty()) versions.emplace_back(version).set_columns(columns);
}

// Uncommitted rows have the greatest ids, so all members' come last.
class GroupVersions {
 public:
  explicit GroupVersions(size_t members) { committed_.reserve(members); }

  void add(const TableVersion& version, const StoredColumnsPtr& columns) {
    const bool is_committed = version.next_row_id() < first_uncommitted_row_id;
    add_as_member(version, columns, is_committed ? committed_ : uncommitted_);
  }

  std::vector<TableVersion> finish(const TableVersion& empty) {
    std::ranges::move(uncommitted_, std::back_inserter(committed_));
    if (committed_.empty()) committed_.push_back(empty);
    return std::move(committed_);
  }

 private:
  std::vector<TableVersion> committed_;
  std::vector<TableVersion> uncommitted_;
};

Task<std::vector<TableVersion>> without_moved_rows(std::vector<GroupMember> members,
                                                   TableVersion empty) {
  GroupVersions versions(members.size());
  for (const GroupMember& member : members) {
    for (const TableVersion& version : co_await member.rows->versions()) {
      versions.add(version, member.columns);
    }
  }
  co_return versions.finish(empty);
}

MergedStats stats_of_version(const TableVersion& version, uint32_t column) {
  MergedStats all;
  for (size_t run = 0; run < run_count; ++run) {
    const auto& root = version.tree(static_cast<Run>(run)).root();
    if (!root) continue;
    const MergedStats& below = stats_below(*root, column_at(*version.columns(), column));
    all.add(below.stats, below.row_count);
  }
  return all;
}

bool are_bounds_apart(const ColumnStats& a, const ColumnStats& b) {
  return !a.min.is_null() && !b.min.is_null() &&
         (compare_values(a.max, b.min) < 0 || compare_values(b.max, a.min) < 0);
}

}  // namespace

StoredColumnsPtr member_columns(uint32_t member, StoredColumns columns, IndexAliases indexes) {
  StoredColumns all = *with_hidden_columns(std::move(columns));
  StoredColumn& ids = all[all.size() - hidden_column_count];
  ids.id_shift = id_shift_of_member(member);
  ids.index_aliases = std::make_shared<const IndexAliases>(std::move(indexes));
  return std::make_shared<const StoredColumns>(std::move(all));
}

std::shared_ptr<const TableSnapshot> group_snapshot(std::vector<GroupMember> members,
                                                    const TableVersion& empty) {
  GroupVersions versions(members.size());
  bool has_moved_rows = false;
  for (const GroupMember& member : members) {
    if (member.committed != nullptr) {
      versions.add(*member.committed, member.columns);
      continue;
    }
    has_moved_rows = has_moved_rows || member.rows->has_moved_rows();
    for (const TableVersion& version : member.rows->versions_with_moved()) {
      versions.add(version, member.columns);
    }
  }
  if (!has_moved_rows) return std::make_shared<TableSnapshot>(versions.finish(empty));
  for (GroupMember& member : members) {
    if (member.rows) continue;
    member.rows = std::make_shared<TableSnapshot>(std::vector{*member.committed});
  }
  return std::make_shared<TableSnapshot>(
      [members = std::move(members), empty] { return without_moved_rows(members, empty); },
      versions.finish(empty));
}

std::optional<MemberRow> find_in_member(const TableVersion& version, RowAddress address) {
  const RowId shift = id_shift_of(*version.columns());
  if (shift == 0) return std::nullopt;
  if (part_at(address) < first_chunk_id) {
    if (!version.parts().contains(part_at(address))) return std::nullopt;
    return MemberRow{member_of_row(shift), address};
  }
  const MarkedParts& parts = version.parts();
  for (auto chunk = parts.lower_bound(first_chunk_id); chunk != parts.end(); ++chunk) {
    const RowAddress own = address_of(chunk->first, 0, row_at(address));
    if (address_in_group(own, shift) == address) return MemberRow{member_of_row(shift), own};
  }
  return std::nullopt;
}

// Samples a few members to tell two cases apart: all hold the same values (such as sensor names),
// or each holds its own (such as times).
double distinct_count_in_group(std::span<const TableVersion> versions, uint32_t column) {
  constexpr size_t max_samples = 6;
  constexpr double nearly_unique = 0.9;
  const size_t samples = std::min(versions.size(), max_samples);
  double most = 0;
  double sum = 0;
  double sampled_rows = 0;
  bool are_apart = true;
  ColumnStats previous;
  for (size_t i = 0; i < samples; ++i) {
    const TableVersion& version = versions[(2 * i + 1) * versions.size() / (2 * samples)];
    const double count = version.sketches().estimate(column_at(*version.columns(), column).id);
    most = std::max(most, count);
    sum += count;
    sampled_rows += static_cast<double>(version.live_rows());
    ColumnStats stats = stats_of_version(version, column).stats;
    are_apart = are_apart && (i == 0 || are_bounds_apart(previous, stats));
    previous = std::move(stats);
  }
  if (!are_apart && sum < nearly_unique * sampled_rows) return most;
  return sum * static_cast<double>(versions.size()) / static_cast<double>(samples);
}

}  // namespace asofdb
