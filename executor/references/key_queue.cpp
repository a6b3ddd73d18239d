#include "executor/references/key_queue.h"

#include <algorithm>

#include "executor/references/changed_keys.h"

namespace asofdb {

std::shared_ptr<ChangedKeys> KeyQueue::keys_for(const KeyWatch& watch,
                                                std::vector<NamedType> columns) {
  const std::pair name{watch.constraint, watch.event};
  if (defers(watch) && deferred_.keys.contains(name)) return deferred_.keys.at(name).keys;
  const PendingKeys pending{watch, std::make_shared<ChangedKeys>(std::move(columns), memory_)};
  if (defers(watch)) {
    deferred_.keys.emplace(name, pending);
  } else {
    due_.push_back(pending);
  }
  return pending.keys;
}

std::optional<PendingKeys> KeyQueue::take_due() {
  if (due_.empty()) return std::nullopt;
  PendingKeys oldest = std::move(due_.front());
  due_.pop_front();
  return oldest;
}

void KeyQueue::forget_empty() {
  std::erase_if(deferred_.keys, [](const auto& entry) { return entry.second.keys->size() == 0; });
}

void KeyQueue::set_deferred(std::span<const Oid> constraints, bool is_deferred) {
  if (constraints.empty()) {
    deferred_.defers.clear();
    deferred_.defers_all = is_deferred;
  }
  for (const Oid constraint : constraints) deferred_.defers[constraint] = is_deferred;
  std::erase_if(deferred_.keys, [&](const auto& entry) {
    if (defers(entry.second.watch)) return false;
    due_.push_back(entry.second);
    return true;
  });
}

bool KeyQueue::has_deferred(Oid table) const {
  return std::ranges::any_of(deferred_.keys, [&](const auto& entry) {
    const KeyWatch& watch = entry.second.watch;
    return table == (watch.event == KeyEvent::ChildWritten ? watch.child : watch.parent);
  });
}

bool KeyQueue::defers(const KeyWatch& watch) const {
  if (!watch.is_deferrable) return false;
  const auto named = deferred_.defers.find(watch.constraint);
  if (named != deferred_.defers.end()) return named->second;
  return deferred_.defers_all.value_or(watch.is_initially_deferred);
}

}  // namespace asofdb
