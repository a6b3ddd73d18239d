#include "common/async/job.h"

#include "common/async/scheduling_policy.h"

namespace asofdb {
namespace {

struct JobAccount {
  bool is_open = false;
  Instant start;
  // `cpu_time` was right at `read_at`, when the thread had used `thread_time` in all.
  Duration cpu_time{};
  Instant read_at;
  Duration thread_time{};
};

constinit thread_local JobAccount job_account;

}  // namespace

void begin_job(Duration cpu_time) {
  const Instant now = system_clock().now();
  job_account = {true, now, cpu_time, now};
  if (cpu_time < scheduling::long_work) job_account.thread_time = thread_cpu_time();
}

Duration job_cpu_time() {
  JobAccount& job = job_account;
  if (!job.is_open || job.cpu_time >= scheduling::long_work) return job.cpu_time;
  const Instant now = system_clock().now();
  // Over so short a time, it matters little whether the thread had a core.
  const Duration estimate = job.cpu_time + (now - job.read_at);
  if (now - job.read_at < scheduling::time_slice && estimate < scheduling::long_work) {
    return estimate;
  }
  const Duration thread_time = thread_cpu_time();
  job.cpu_time += thread_time - job.thread_time;
  job.read_at = now;
  job.thread_time = thread_time;
  return job.cpu_time;
}

void add_job_cpu_time(Duration estimate) {
  if (job_account.is_open) job_account.cpu_time += estimate;
}

bool has_job_had_time_slice() {
  return system_clock().now() - job_account.start >= scheduling::time_slice;
}

}  // namespace asofdb
