#pragma once

#include <chrono>

namespace asofdb {

// The processor time that a call and those that led to it have taken. A statement's first has none.
// Time spent waiting for a core does not count, or a crowded machine would make every call old.
using CallAge = std::chrono::nanoseconds;

constexpr CallAge end_of_youth = std::chrono::milliseconds(5);

// Says that this thread now runs a call of that age.
void begin_call(CallAge age);

// For a call that knows that what it queues next will take long.
void make_this_call_old();

// Zero on a thread that runs no calls. It grows no further once the call is old.
CallAge age_of_this_call();

}  // namespace asofdb
