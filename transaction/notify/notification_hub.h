#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "common/memory/memory_pool.h"
#include "common/type.h"

namespace asofdb {

struct Notification {
  int32_t process_id;  // the sender's
  std::string channel;
  std::string payload;
  MemoryCharge charge;
};
using NotificationPtr = std::shared_ptr<const Notification>;

// The committed notifications that one session has yet to pass to its client. Thread-safe.
class Inbox {
 public:
  // Calls `wake` whenever there is something to take, for as long as this object lives. It runs
  // under the inbox's lock, so it should do no more than make a waiter runnable.
  class Watch {
   public:
    Watch(Inbox& inbox, std::function<void()> wake);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

   private:
    Inbox& inbox_;
  };

  void add(NotificationPtr notification);
  // All of them, from the oldest.
  std::vector<NotificationPtr> take();

 private:
  std::mutex mutex_;
  std::vector<NotificationPtr> waiting_;
  std::function<void()> wake_;
};

// Passes notifications to the sessions that listen, each of which gets them in the same order.
// Thread-safe.
class NotificationHub {
 public:
  explicit NotificationHub(MemoryPool& memory);

  // Throws 22023 for a bad channel or payload, and 54000 if too many are undelivered.
  NotificationPtr make(int32_t process_id, std::string_view channel, std::string_view payload);
  // How much of the memory for undelivered notifications is in use, from 0 to 1.
  double usage() const;

  // The inbox must stop listening before it is destroyed.
  void listen(Oid database, const std::string& channel, Inbox& inbox);
  void unlisten(Oid database, const std::string& channel, Inbox& inbox);
  void publish(Oid database, std::span<const NotificationPtr> notifications);

 private:
  MemoryPool memory_;
  std::mutex mutex_;
  std::map<std::pair<Oid, std::string>, std::set<Inbox*>> listeners_;
};

}  // namespace asofdb
