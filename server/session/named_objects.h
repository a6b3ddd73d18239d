#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

namespace asofdb {

// A session's prepared statements or portals. Only the session changes them, and it may look them
// up freely. A worker that scans a system view takes a copy.
template <typename Object>
class NamedObjects {
 public:
  using Map = std::map<std::string, std::shared_ptr<Object>, std::less<>>;

  // Null if there is none.
  std::shared_ptr<Object> find(std::string_view name) const {
    const auto found = objects_.find(name);
    return found == objects_.end() ? nullptr : found->second;
  }
  const Map& all() const { return objects_; }

  void put(std::string_view name, std::shared_ptr<Object> object) {
    const std::lock_guard lock(mutex_);
    objects_.insert_or_assign(std::string(name), std::move(object));
  }
  void erase(std::string_view name) {
    const std::lock_guard lock(mutex_);
    if (const auto found = objects_.find(name); found != objects_.end()) objects_.erase(found);
  }
  template <typename Predicate>
  void erase_if(const Predicate& matches) {
    const std::lock_guard lock(mutex_);
    std::erase_if(objects_, [&](const auto& entry) { return matches(entry.first, *entry.second); });
  }

  // Thread-safe.
  Map copy() const {
    const std::lock_guard lock(mutex_);
    return objects_;
  }

 private:
  mutable std::mutex mutex_;
  Map objects_;
};

}  // namespace asofdb
