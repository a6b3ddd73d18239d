#pragma once

#include <atomic>
#include <mutex>

#include "common/types/datetime/time_zone.h"

namespace asofdb {

// A zone that is made at its first use, for a table that lasts as long as the process. Thread-safe.
class LazyZone {
 public:
  // `make` is called again while it throws or returns null. The result owns nothing, so that
  // threads which look up one zone share neither a lock nor a reference count.
  template <typename Make>
  TimeZonePtr get(const Make& make) {
    const TimeZone* zone = ready_.load(std::memory_order_acquire);
    if (zone == nullptr) {
      const std::lock_guard lock(mutex_);
      if (!zone_) zone_ = make();
      zone = zone_.get();
      ready_.store(zone, std::memory_order_release);
    }
    return {TimeZonePtr(), zone};
  }

 private:
  std::atomic<const TimeZone*> ready_ = nullptr;
  std::mutex mutex_;
  TimeZonePtr zone_;
};

}  // namespace asofdb
