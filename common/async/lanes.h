#pragma once

#include <atomic>
#include <chrono>
#include <utility>

#include "common/async/crew.h"

namespace asofdb {

// Two crews, so that the steps of a short statement do not queue behind those of long ones. A call
// inherits the age of the one that queues it, and goes to the fast lane while it is young. The slow
// lane's threads are nicer: each gets about a fifth of the time of a fast one that shares its core.
template <typename Call>
class Lanes {
 public:
  Lanes(size_t posts, std::atomic<size_t>& unfinished)
      : posts_(posts),
        fast_({.posts = posts, .patience = std::chrono::milliseconds(2)}, unfinished),
        slow_({.posts = posts, .patience = std::chrono::milliseconds(10), .niceness = 7},
              unfinished) {}

  void start() {
    fast_.start();
    slow_.start();
  }

  void push(Call call) {
    const CallAge age = age_of_this_call();
    (age < end_of_youth ? fast_ : slow_).push(std::move(call), age);
  }

  // Whether the running call should queue again. One that has grown old in the fast lane may stay
  // there for as long as it takes no core from another, which spares a lone query the move.
  bool should_give_way() const {
    if (!fast_.has_this_thread()) return slow_.has_backlog();
    if (fast_.has_backlog()) return true;
    return fast_.busy_threads() + slow_.busy_threads() > posts_ &&
           age_of_this_call() >= end_of_youth;
  }

 private:
  const size_t posts_;
  Crew<Call> fast_;
  Crew<Call> slow_;
};

}  // namespace asofdb
