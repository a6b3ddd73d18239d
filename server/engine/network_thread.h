#pragma once

#include "common/async/scheduler.h"

// One thread serves every socket. A session starts each message on it, so that trivial statements
// need no change of thread, and must leave it before anything that may take long.
namespace asofdb {

// Longer messages, statements and parameters are dealt with on a worker.
constexpr size_t quick_message_bytes = 1024;

void become_network_thread();
bool is_network_thread();

// `co_await LeaveNetworkThread{scheduler}` continues on a worker, and costs nothing elsewhere.
struct LeaveNetworkThread : Reschedule {
  bool await_ready() const { return !is_network_thread(); }
};

}  // namespace asofdb
