#include "common/async/call_age.h"

#include <algorithm>
#include <ctime>

namespace asofdb {
namespace {

using std::chrono::steady_clock;

// A call's age at some moment.
struct AgeReading {
  CallAge age;
  steady_clock::time_point time;
  CallAge thread_time;
};

constinit thread_local bool runs_calls = false;
constinit thread_local AgeReading last_reading{};

// A system call, unlike the steady clock.
CallAge processor_time_of_this_thread() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + CallAge(time.tv_nsec);
}

}  // namespace

void begin_call(CallAge age) {
  runs_calls = true;
  last_reading = {age};
  if (age < end_of_youth)
    last_reading = {age, steady_clock::now(), processor_time_of_this_thread()};
}

void make_this_call_old() {
  if (runs_calls) last_reading.age = end_of_youth;
}

CallAge age_of_this_call() {
  // Over so short a time, it matters little whether the thread had a core.
  constexpr CallAge unchecked_time = std::chrono::microseconds(250);
  if (!runs_calls || last_reading.age >= end_of_youth) return last_reading.age;
  const steady_clock::time_point now = steady_clock::now();
  const CallAge estimate = last_reading.age + (now - last_reading.time);
  if (now - last_reading.time < unchecked_time && estimate < end_of_youth) return estimate;
  const CallAge thread_time = processor_time_of_this_thread();
  last_reading = {last_reading.age + (thread_time - last_reading.thread_time), now, thread_time};
  return last_reading.age;
}

}  // namespace asofdb
