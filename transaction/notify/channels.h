#pragma once

#include <atomic>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "transaction/notify/notification_hub.h"

namespace asofdb {

// One session's LISTEN, UNLISTEN and NOTIFY, which take effect when its transaction commits.
// Thread-safe.
class Channels {
 public:
  // A point in the transaction. The default is its start.
  struct Mark {
    size_t changes = 0;
    size_t notifications = 0;
  };

  Channels(NotificationHub& hub, Oid database) : hub_(hub), database_(database) {}
  ~Channels();

  void listen(std::string channel);
  // The empty name stands for all channels.
  void unlisten(std::string channel);
  // A repeat within the transaction is dropped. Throws what NotificationHub::make does.
  void notify(int32_t process_id, std::string_view channel, std::string_view payload);

  Mark mark() const;
  void undo_since(Mark mark);
  void commit();

  // As of the last commit, in the order of their LISTENs.
  std::vector<std::string> listened() const;
  // Whether anything can have reached the inbox.
  bool has_listened() const { return has_listened_; }
  Inbox& inbox() { return inbox_; }
  const NotificationHub& hub() const { return hub_; }

 private:
  struct Change {
    std::string channel;
    bool listens;
  };

  // Needs the mutex.
  void apply(const Change& change);

  NotificationHub& hub_;
  const Oid database_;
  Inbox inbox_;
  std::atomic<bool> has_listened_ = false;
  mutable std::mutex mutex_;
  std::vector<std::string> listened_;
  std::vector<Change> changes_;
  std::vector<NotificationPtr> pending_;
  std::set<std::pair<std::string_view, std::string_view>> pending_texts_;
};

}  // namespace asofdb
