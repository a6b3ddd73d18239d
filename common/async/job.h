#pragma once

#include "common/async/clock.h"

// A job is what a thread runs from one suspension to the next. These functions keep account of the
// calling thread's job, for the scheduling policy.
namespace asofdb {

// `cpu_time` is what the jobs that led to this one have used.
void begin_job(Duration cpu_time);

// With that of the jobs that led to it. It grows no further once the work is long, and is zero on a
// thread that runs no jobs. Waiting for a core does not count, or a crowded machine would make all
// work long.
Duration job_cpu_time();

// Counts in advance the cost of a step that cannot yield, so that it is queued in the right lane.
void add_job_cpu_time(Duration estimate);

bool has_job_had_time_slice();

}  // namespace asofdb
