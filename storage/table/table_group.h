#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "storage/table/table_snapshot.h"

// Several tables, the *members* of a group, read in place as if they were one. Each is seen through
// columns of its own, which put its values in the group's order and shift its row ids past those of
// the member before it. So whatever reads one table's versions can read a group's.
namespace asofdb {

// `columns` are the member's, in the group's order and without the hidden ones.
StoredColumnsPtr member_columns(uint32_t member, StoredColumns columns, IndexAliases indexes);

struct GroupMember {
  StoredColumnsPtr columns;  // from member_columns
  // Exactly one of these is set. The first needs to last only while the snapshot is made.
  const TableVersion* committed = nullptr;
  std::shared_ptr<const TableSnapshot> rows;
};

// The members are in order. `empty` has the group's columns and no rows.
std::shared_ptr<const TableSnapshot> group_snapshot(std::vector<GroupMember> members,
                                                    const TableVersion& empty);

struct MemberRow {
  uint32_t member = 0;
  RowAddress address = 0;  // as the member itself knows it
};

// For an address that a read of the group gave. Nothing if this version lacks its part.
std::optional<MemberRow> find_in_member(const TableVersion& version, RowAddress address);

// Judged from a few of the versions.
double distinct_count_in_group(std::span<const TableVersion> versions, uint32_t column);

}  // namespace asofdb
