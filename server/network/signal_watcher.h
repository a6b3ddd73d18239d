#pragma once

#include <functional>
#include <mutex>
#include <thread>

namespace asofdb {

// Takes SIGINT, SIGTERM and SIGHUP on a thread of its own, from the server's first moment to its
// last. Thread-safe.
//
// Until there is a handler, a signal to stop ends the process at once, which recovery and the
// making of a data directory are built to survive, and a SIGHUP waits for the handler.
class SignalWatcher {
 public:
  // Make it before any other thread, so that all inherit its blocking of the signals.
  SignalWatcher();
  SignalWatcher(const SignalWatcher&) = delete;
  SignalWatcher& operator=(const SignalWatcher&) = delete;
  ~SignalWatcher();

  // The handler must not block. The one before it is not called once this returns.
  void set_handler(std::function<void(int signal)> handler);

 private:
  void watch();

  std::mutex mutex_;
  std::function<void(int)> handler_;
  bool has_waiting_hangup_ = false;
  bool is_closing_ = false;
  std::thread thread_;
};

}  // namespace asofdb
