#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "common/async/cancellation.h"
#include "common/async/clock.h"
#include "protocol/fields.h"

namespace asofdb {

class ActivityRegistry;
struct CopyProgress;

// How a client that has closed its sending side left.
struct HangUp {
  bool sent_terminate = false;
  size_t unread_bytes = 0;
};

// A session's connection, as other threads may act on it. None of these blocks.
class ClientLink {
 public:
  virtual ~ClientLink() = default;
  // Nothing while the client may send more.
  virtual std::optional<HangUp> hang_up() = 0;
  // Ends a wait for input, and leaves the way open for a last message.
  virtual void stop_reading() = 0;
  // Ends a wait for output too.
  virtual void sever() = 0;
};

struct ClientAddress {
  std::string host;  // empty without a connection
  int port = -1;
  // The server's end of the connection.
  std::string server_host;
  int server_port = -1;
};

struct TlsDetails {
  std::string version;  // empty without TLS
  std::string cipher;
  int bits = 0;
};

// What the system views show of a session. Times are timestamptz values, or zero for none.
struct ActivityStatus {
  Oid database = 0;
  Oid user = 0;  // zero until the client has logged in
  uint64_t lock_owner = 0;
  std::string application_name;
  ClientAddress client;
  TlsDetails tls;
  int64_t session_start = 0;
  int64_t transaction_start = 0;
  int64_t query_start = 0;
  int64_t state_change = 0;
  bool is_active = false;
  TransactionStatus transaction = TransactionStatus::Idle;
  std::shared_ptr<const std::string> query;
  std::shared_ptr<const CopyProgress> copy;
  // Of the file function that was bound last.
  std::weak_ptr<const CopyProgress> file_scan;
};

// Why a session is terminated by pg_terminate_backend or a stop of the server.
SqlError admin_shutdown();

// The part of a session that other threads see, cancel and terminate. It is in its registry for as
// long as it lives. Thread-safe.
class Activity {
 public:
  // Marks the time in which the session works on a message, outside which cancelling does nothing.
  class Work {
   public:
    explicit Work(Activity& activity);
    Work(const Work&) = delete;
    Work& operator=(const Work&) = delete;
    ~Work();

    Cancellation& cancellation() { return cancellation_; }
    // Cancels the work after this long from now. Zero means never.
    void set_timeout(int64_t milliseconds);

   private:
    Activity& activity_;
    Cancellation cancellation_;
    bool has_timeout_ = false;
  };

  // `link` is null where there is no connection. Both must outlive this object.
  Activity(ActivityRegistry& registry, ClientLink* link, ClientAddress address);
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();

  CancelKey key() const { return key_; }
  ActivityStatus status() const;
  template <typename Edit>
  void update(const Edit& edit) {
    const std::lock_guard lock(mutex_);
    edit(status_);
  }

  void cancel();
  // Stops the session for good. The first reason stays.
  void terminate(const SqlError& reason);
  // Null unless it has been terminated.
  const SqlError* termination() const { return is_terminated_ ? &*termination_ : nullptr; }
  // Terminates a connection unless work starts, or this is called again, within the time. Zero
  // means never.
  void terminate_after(int64_t milliseconds, SqlState reason);

  // A client that leaves with Terminate has its work finished, if that could commit anything. These
  // say whether the current message could, and how much that follows it has been read.
  void set_may_commit(bool may_commit) { may_commit_.store(may_commit, std::memory_order_relaxed); }
  void set_buffered_bytes(size_t bytes) { buffered_bytes_.store(bytes, std::memory_order_relaxed); }
  // Whether the rows that the current statement sends are those of a RETURNING list.
  void set_is_writing(bool is_writing) { is_writing_.store(is_writing, std::memory_order_relaxed); }
  bool is_writing() const { return is_writing_.load(std::memory_order_relaxed); }

 private:
  // The timers' callbacks.
  void enforce_deadline();
  void check_client();

  // These need the lock.
  void terminate_locked(const SqlError& reason);
  void set_deadline(int64_t milliseconds);
  void schedule_client_check();
  bool is_work_abandoned() const;

  ActivityRegistry& registry_;
  Clock& clock_;
  ClientLink* link_;
  CancelKey key_;

  mutable std::mutex mutex_;
  ActivityStatus status_;
  Cancellation* work_ = nullptr;
  bool was_working_ = false;  // at the last check of the client, on the same message
  bool is_client_check_scheduled_ = false;
  std::optional<Instant> deadline_;
  SqlState deadline_reason_ = SqlState::QueryCanceled;
  std::optional<SqlError> termination_;
  std::atomic<bool> is_terminated_ = false;
  std::atomic<bool> may_commit_ = true;
  std::atomic<bool> is_writing_ = false;
  std::atomic<size_t> buffered_bytes_ = 0;
  // In this order, since the second's callback may start the first.
  Timer deadline_timer_{clock_, [this] { enforce_deadline(); }};
  Timer client_timer_{clock_, [this] { check_client(); }};
};

}  // namespace asofdb
