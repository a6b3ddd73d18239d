#pragma once

#include <chrono>

#include "common/async/clock.h"

// Which thread runs a statement depends on the time that it has used, and never on its kind. This
// is a multilevel feedback queue, with three lanes:
//
// 1. A statement starts on the event loop's thread, which has just read its message, so a short one
//    ends without changing threads. If several messages arrive at once, the others start in lane 2.
// 2. After a `time_slice`, or a wait, it continues in the fast lane.
// 3. Once it has used `long_work` of processor time, it continues in the slow lane, whose threads
//    have a lower priority.
//
// Work changes lane only where it suspends, and it yields after each `time_slice` if something else
// wants its thread. A step that cannot yield is preempted instead: when it has stalled its lane, a
// standby thread takes over the lane, and the kernel shares the cores between them.
namespace asofdb::scheduling {

// Long enough that yielding costs little, short enough that dozens of queries can take turns.
constexpr Duration time_slice = std::chrono::microseconds(250);

constexpr Duration long_work = std::chrono::milliseconds(5);

// How long the event loop polls for the next message before it sleeps, while no other work runs.
constexpr Duration busy_poll_time = std::chrono::microseconds(50);

// Added to the nice value. On a shared core, that leaves a slow thread about a sixth of the time.
constexpr int slow_lane_nice = 7;

// A lane is stalled when work has waited this long and none of its threads has come free.
constexpr Duration stall_time = std::chrono::milliseconds(2);
constexpr Duration slow_lane_stall_time = std::chrono::milliseconds(10);

}  // namespace asofdb::scheduling
