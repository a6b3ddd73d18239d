#pragma once

#include <algorithm>
#include <chrono>
#include <deque>
#include <utility>

namespace asofdb {

// Calls that wait for a thread. Young ones go first, but take at most half of the time that old
// ones would like too. Calls of one kind keep their order. Not thread-safe.
template <typename Call>
class CallQueue {
 public:
  using Duration = std::chrono::steady_clock::duration;

  struct Entry {
    Call call;
    // How long the calls that led to this one ran. A statement's first has none.
    Duration age{};

    bool is_young() const { return age < std::chrono::milliseconds(5); }
  };

  size_t size() const { return young_.size() + old_.size(); }

  void push(Entry entry) { (entry.is_young() ? young_ : old_).push_back(std::move(entry)); }

  // There must be one.
  Entry pop() {
    const bool takes_young = old_.empty() || (!young_.empty() && credit_ > Duration::zero());
    std::deque<Entry>& entries = takes_young ? young_ : old_;
    Entry entry = std::move(entries.front());
    entries.pop_front();
    return entry;
  }

  // Says how long a call ran.
  void charge(const Entry& entry, Duration time) {
    if (!entry.is_young()) {
      credit_ = std::min(credit_ + time, max_credit);
    } else if (!old_.empty()) {
      credit_ = std::max(credit_ - time, -max_debt);
    }
  }

 private:
  static constexpr Duration max_credit = std::chrono::milliseconds(20);
  // Small, so that one young call that proves long does not cost the next their turn.
  static constexpr Duration max_debt = std::chrono::milliseconds(1);

  std::deque<Entry> young_;
  std::deque<Entry> old_;
  // How much longer young calls may run ahead of old ones.
  Duration credit_ = max_credit;
};

}  // namespace asofdb
