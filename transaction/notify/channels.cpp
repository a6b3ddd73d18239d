#include "transaction/notify/channels.h"

#include <algorithm>

namespace asofdb {

Channels::~Channels() {
  for (const std::string& channel : listened_) hub_.unlisten(database_, channel, inbox_);
}

void Channels::listen(std::string channel) {
  const std::lock_guard lock(mutex_);
  changes_.push_back({std::move(channel), true});
}

void Channels::unlisten(std::string channel) {
  const std::lock_guard lock(mutex_);
  changes_.push_back({std::move(channel), false});
}

void Channels::notify(int32_t process_id, std::string_view channel, std::string_view payload) {
  const std::lock_guard lock(mutex_);
  if (pending_texts_.contains({channel, payload})) return;
  const Notification& added = *pending_.emplace_back(hub_.make(process_id, channel, payload));
  pending_texts_.emplace(added.channel, added.payload);
}

Channels::Mark Channels::mark() const {
  const std::lock_guard lock(mutex_);
  return {changes_.size(), pending_.size()};
}

void Channels::undo_since(Mark mark) {
  const std::lock_guard lock(mutex_);
  changes_.resize(std::min(changes_.size(), mark.changes));
  for (; pending_.size() > mark.notifications; pending_.pop_back()) {
    pending_texts_.erase({pending_.back()->channel, pending_.back()->payload});
  }
}

void Channels::apply(const Change& change) {
  if (change.listens) {
    if (std::ranges::count(listened_, change.channel) > 0) return;
    has_listened_ = true;
    listened_.push_back(change.channel);
    hub_.listen(database_, change.channel, inbox_);
    return;
  }
  std::erase_if(listened_, [&](const std::string& channel) {
    if (!change.channel.empty() && channel != change.channel) return false;
    hub_.unlisten(database_, channel, inbox_);
    return true;
  });
}

// A transaction that listens and notifies hears itself, in whichever order it did them.
void Channels::commit() {
  const std::lock_guard lock(mutex_);
  for (const Change& change : std::exchange(changes_, {})) apply(change);
  if (pending_.empty()) return;
  pending_texts_.clear();
  hub_.publish(database_, std::exchange(pending_, {}));
}

std::vector<std::string> Channels::listened() const {
  const std::lock_guard lock(mutex_);
  return listened_;
}

}  // namespace asofdb
