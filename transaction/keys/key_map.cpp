#include "transaction/keys/key_map.h"

namespace asofdb {
namespace {

constexpr size_t min_key_slots = 16;
constexpr size_t max_unsplit_keys = 49'152;
constexpr int key_part_bits = 8;
constexpr size_t tolerated_erased_key_bytes = 4096;

// From the hash's high bits, since its low ones choose the slot.
size_t key_part_of(uint64_t hash, size_t part_count) {
  return (hash >> (64 - key_part_bits)) & (part_count - 1);
}

}  // namespace

UniqueKeyMap::Part::Part(MemoryPool& memory, size_t slot_count)
    : memory_(&memory), slots_(&memory), long_keys_(&memory) {
  slots_.resize(slot_count, Slot{});
}

size_t UniqueKeyMap::Part::slot_for(const StringRef& key, uint64_t hash) const {
  size_t slot = home_of(hash);
  while (!slots_[slot].state.is_vacant() && slots_[slot].key != key) {
    slot = (slot + 1) & (slots_.size() - 1);
  }
  return slot;
}

void UniqueKeyMap::Part::add(const StringRef& key, uint64_t hash, UniqueKeyState state) {
  // Rebuilding visits every slot, so it waits until there is a byte to win for each.
  const size_t tolerated = tolerated_erased_key_bytes + slots_.size();
  if (size_ >= slots_.size() / 4 * 3) {
    rebuild(slots_.size() * 2);
  } else if (erased_key_bytes_ > long_keys_.allocated_bytes() / 2 + tolerated) {
    rebuild(slots_.size());
  }
  const StringRef own_key = long_keys_.copy(key.view());
  slots_[slot_for(key, hash)] = {own_key, state};
  ++size_;
}

void UniqueKeyMap::Part::change(size_t slot, UniqueKeyState state) {
  slots_[slot].state = state;
  if (state.is_vacant()) erase(slot);
}

// Moves later keys back into the gap, so that look-ups need no tombstones.
void UniqueKeyMap::Part::erase(size_t slot) {
  if (!slots_[slot].key.is_inline()) erased_key_bytes_ += slots_[slot].key.size();
  --size_;
  const size_t mask = slots_.size() - 1;
  for (size_t next = (slot + 1) & mask; !slots_[next].state.is_vacant(); next = (next + 1) & mask) {
    if (((next - home_of(slots_[next].key.hash())) & mask) < ((next - slot) & mask)) continue;
    slots_[slot] = slots_[next];
    slots_[next].state = {};
    slot = next;
  }
}

void UniqueKeyMap::Part::rebuild(size_t slot_count) {
  Part rebuilt(*memory_, slot_count);
  for (const Slot& slot : slots_) {
    if (!slot.state.is_vacant()) rebuilt.add(slot.key, slot.key.hash(), slot.state);
  }
  *this = std::move(rebuilt);
}

UniqueKeyMap::UniqueKeyMap(MemoryPool& memory) : memory_(memory) {
  parts_.emplace_back(memory, min_key_slots);
}

UniqueKeyState UniqueKeyMap::find(const StringRef& key) const {
  const uint64_t hash = key.hash();
  const Part& part = parts_[key_part_of(hash, parts_.size())];
  return part.slots()[part.slot_for(key, hash)].state;
}

void UniqueKeyMap::prefetch(const StringRef& key) const {
  const uint64_t hash = key.hash();
  const Part& part = parts_[key_part_of(hash, parts_.size())];
  __builtin_prefetch(&part.slots()[part.home_of(hash)]);
}

void UniqueKeyMap::set(const StringRef& key, UniqueKeyState state) {
  const uint64_t hash = key.hash();
  Part& part = parts_[key_part_of(hash, parts_.size())];
  const size_t slot = part.slot_for(key, hash);
  if (!part.slots()[slot].state.is_vacant()) return part.change(slot, state);
  if (state.is_vacant()) return;
  if (parts_.size() == 1 && part.size() >= max_unsplit_keys) split();
  parts_[key_part_of(hash, parts_.size())].add(key, hash, state);
}

void UniqueKeyMap::split() {
  constexpr size_t count = size_t{1} << key_part_bits;
  std::vector<Part> parts;
  parts.reserve(count);
  while (parts.size() < count) parts.emplace_back(memory_, min_key_slots);
  for (const Slot& slot : parts_[0].slots()) {
    if (slot.state.is_vacant()) continue;
    const uint64_t hash = slot.key.hash();
    parts[key_part_of(hash, count)].add(slot.key, hash, slot.state);
  }
  parts_ = std::move(parts);
}

}  // namespace asofdb
