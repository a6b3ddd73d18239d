#include "server/network/signal_watcher.h"

#include <pthread.h>
#include <spdlog/spdlog.h>

#include <csignal>
#include <cstdlib>
#include <utility>

namespace asofdb {

namespace {

sigset_t watched_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals, signal);
  return signals;
}

}  // namespace

SignalWatcher::SignalWatcher() {
  const sigset_t signals = watched_signals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  thread_ = std::thread([this] { watch(); });
}

SignalWatcher::~SignalWatcher() {
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
    pthread_kill(thread_.native_handle(), SIGHUP);
  }
  thread_.join();
}

void SignalWatcher::set_handler(std::function<void(int)> handler) {
  const std::lock_guard lock(mutex_);
  handler_ = std::move(handler);
  if (std::exchange(has_waiting_hangup_, false)) handler_(SIGHUP);
}

void SignalWatcher::watch() {
  const sigset_t signals = watched_signals();
  for (int signal = 0; sigwait(&signals, &signal) == 0;) {
    const std::lock_guard lock(mutex_);
    if (is_closing_) return;
    if (handler_) {
      handler_(signal);
    } else if (signal == SIGHUP) {
      has_waiting_hangup_ = true;
    } else {
      spdlog::info("stopped during start-up");
      std::_Exit(EXIT_SUCCESS);
    }
  }
}

}  // namespace asofdb
