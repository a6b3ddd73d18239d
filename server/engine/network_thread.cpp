#include "server/engine/network_thread.h"

namespace asofdb {

namespace {

thread_local bool serves_sockets = false;

}  // namespace

void become_network_thread() {
  serves_sockets = true;
}

// Never inlined: a coroutine must not keep one thread's answer after moving to another.
[[gnu::noinline]] bool is_network_thread() {
  return serves_sockets;
}

}  // namespace asofdb
