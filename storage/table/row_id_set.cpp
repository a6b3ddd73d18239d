#include "storage/table/row_id_set.h"

#include <algorithm>

#include "common/error.h"
#include "common/type.h"

namespace asofdb {
namespace {

void append_varint(std::string& bytes, uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes.push_back(static_cast<char>(value | 0x80));
  bytes.push_back(static_cast<char>(value));
}

SqlError malformed_row_ids() {
  return {SqlState::DataCorrupted, "a set of row ids is malformed"};
}

uint64_t take_varint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  throw malformed_row_ids();
}

}  // namespace

RowIdSet::Cursor::Cursor(const RowIdSet& set)
    : set_(&set),
      unread_(set.runs_),
      first_(set.first_),
      end_(first_ + (unread_.empty() ? set.last_run_length_ : take_varint(unread_))) {}

void RowIdSet::Cursor::next_run() {
  position_ += count();
  first_ = end_;
  if (unread_.empty()) return;
  first_ += take_varint(unread_);
  end_ = first_ + (unread_.empty() ? set_->last_run_length_ : take_varint(unread_));
}

void RowIdSet::Cursor::skip_to(RowId id) {
  while (!done() && end_ <= id) next_run();
  if (done() || id <= first_) return;
  position_ += id - first_;
  first_ = id;
}

void RowIdSet::Cursor::skip_to_position(uint64_t position) {
  while (!done() && position_ + count() <= position) next_run();
  if (!done()) skip_to(first_ + (position - position_));
}

RowIdSet RowIdSet::range(RowId first, uint64_t count) {
  RowIdSet set;
  set.add(first, count);
  return set;
}

RowIdSet RowIdSet::unite(const RowIdSet& a, const RowIdSet& b) {
  RowIdSet united;
  Cursor left(a);
  Cursor right(b);
  while (!left.done() || !right.done()) {
    const bool is_left_first = right.done() || (!left.done() && left.first() <= right.first());
    const Cursor& lower = is_left_first ? left : right;
    united.add(lower.first(), lower.count());
    left.skip_to(united.end());
    right.skip_to(united.end());
  }
  return united;
}

void RowIdSet::add(RowId first, uint64_t count) {
  if (count == 0) return;
  if (empty()) first_ = first;
  ASOFDB_CHECK(first >= end());
  if (first > end()) {
    append_varint(runs_, last_run_length_);
    append_varint(runs_, first - end());
    last_run_length_ = 0;
  }
  last_run_length_ += count;
  size_ += count;
  span_ = first + count - first_;
}

RowIdSet RowIdSet::shifted(uint64_t offset) const {
  RowIdSet set = *this;
  set.first_ += offset;
  return set;
}

std::string RowIdSet::serialize() const {
  std::string bytes;
  if (empty()) return bytes;
  append_varint(bytes, first_);
  bytes += runs_;
  append_varint(bytes, last_run_length_);
  return bytes;
}

RowIdSet RowIdSet::deserialize(std::string_view bytes) {
  RowIdSet set;
  while (!bytes.empty()) {
    const uint64_t gap = take_varint(bytes);
    const uint64_t count = take_varint(bytes);
    if (UInt128{set.end()} + gap + count > first_uncommitted_row_id) throw malformed_row_ids();
    set.add(set.end() + gap, count);
  }
  return set;
}

}  // namespace asofdb
