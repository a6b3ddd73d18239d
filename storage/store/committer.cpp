#include "storage/store/committer.h"

#include <algorithm>
#include <chrono>
#include <exception>
#include <future>

#include "storage/records/commit_codec.h"

namespace asofdb {

// A DELETE or a changed definition may free nothing, so they leave room for a DROP.
ReserveUse reserve_use_of(const StoreCommit& commit) {
  bool frees_files = !commit.dropped.empty();
  bool deletes = false;
  bool creates = false;
  for (const TableChange& change : commit.tables) {
    if (change.is_temporary) continue;
    if (!change.edit.added.empty()) return ReserveUse::None;
    frees_files = frees_files || !change.edit.removed.empty();
    // A view's horizon must move before retention can free anything.
    deletes = deletes || !change.edit.deleted.empty() || change.view_state;
    creates = creates || change.is_new;
  }
  if (frees_files) return ReserveUse::All;
  return !creates && (deletes || !commit.records.empty()) ? ReserveUse::Half : ReserveUse::None;
}

struct Committer::Awaiter {
  Committer& committer;
  Request request;
  std::exception_ptr failure;

  bool await_ready() const { return false; }
  void await_suspend(std::coroutine_handle<> coroutine) {
    request.done = [this, coroutine](std::exception_ptr result) {
      failure = std::move(result);
      committer.scheduler_.post(coroutine);
    };
    committer.enqueue(std::move(request));
  }
  void await_resume() const {
    if (failure) std::rethrow_exception(failure);
  }
};

Committer::Committer(DataDirectory& directory, RecoveredStore recovered, Scheduler& scheduler,
                     MemoryPool& tail_memory, uint64_t log_reserve_bytes)
    : directory_(directory),
      scheduler_(scheduler),
      tail_memory_(tail_memory),
      log_(directory, recovered.log_end, log_reserve_bytes),
      next_id_(recovered.contents.next_id),
      state_(std::make_shared<StoreState>(std::move(recovered.contents.state))),
      bytes_since_checkpoint_(recovered.log_bytes),
      thread_([this] { run(); }) {}

Committer::~Committer() {
  {
    const std::lock_guard lock(queue_mutex_);
    is_closing_ = true;
  }
  has_work_.notify_one();
  thread_.join();
}

std::shared_ptr<const StoreState> Committer::state() const {
  const std::lock_guard lock(state_mutex_);
  return state_;
}

void Committer::publish(std::shared_ptr<const StoreState> state) {
  const std::lock_guard lock(state_mutex_);
  state_.swap(state);
}

void Committer::set_commit(Request& request, StoreCommit commit) const {
  request.record = encode_commit(commit, next_id_);
  if (!request.record.empty()) request.record.insert(0, commit_stamp_bytes, '\0');
  request.reserve_use = request.record.empty() ? ReserveUse::All : reserve_use_of(commit);
  request.commit = std::move(commit);
}

Task<void> Committer::commit(StoreCommit commit) {
  Awaiter awaiter{*this};
  set_commit(awaiter.request, std::move(commit));
  co_await awaiter;
}

Task<void> Committer::commit(MakeCommit make) {
  Awaiter awaiter{*this, {.make = std::move(make)}};
  co_await awaiter;
}

void Committer::submit(StoreCommit commit) {
  Request request{.done = [](const std::exception_ptr&) {}};
  set_commit(request, std::move(commit));
  enqueue(std::move(request));
}

void Committer::enqueue(Request request) {
  // Under the lock, as `done` may lead to this object's destruction before the call returns.
  const std::lock_guard lock(queue_mutex_);
  requests_.push_back(std::move(request));
  has_work_.notify_one();
}

void Committer::run() {
  while (true) {
    std::vector<Request> group;
    std::vector<std::function<void()>> calls;
    {
      std::unique_lock lock(queue_mutex_);
      has_work_.wait(lock, [&] { return is_closing_ || !requests_.empty() || !calls_.empty(); });
      if (requests_.empty() && calls_.empty()) return;
      group.swap(requests_);
      calls.swap(calls_);
    }
    if (!group.empty()) commit_group(group);
    for (const auto& call : calls) call();
  }
}

ReserveUse Committer::least_reserve_use(const std::vector<Request>& group) {
  ReserveUse least = ReserveUse::All;
  for (const Request& request : group) {
    if (!request.failure) least = std::min(least, request.reserve_use);
  }
  return least;
}

// False if the disk is full for some of the commits, while the others may yet fit in the reserve.
bool Committer::try_group(std::vector<Request>& group) {
  try {
    directory_.require_writable();
    std::shared_ptr<const StoreState> next = apply_group(group);
    log_group(group);
    publish(std::move(next));
    return true;
  } catch (...) {
    const bool is_full = directory_.note_failure(std::current_exception());
    const ReserveUse refused = is_full ? least_reserve_use(group) : ReserveUse::All;
    for (Request& request : group) {
      if (request.failure || request.reserve_use > refused) continue;
      request.failure = std::current_exception();
    }
    return refused == ReserveUse::All;
  }
}

void Committer::commit_group(std::vector<Request>& group) {
  while (!try_group(group)) continue;
  for (Request& request : group) {
    if (!request.failure && !request.make) ++commit_count_;
    request.commit = {};
    request.make = nullptr;
    request.done(std::move(request.failure));
  }
}

// A commit that cannot be applied spoils the state, so the others are applied again without it.
std::shared_ptr<const StoreState> Committer::apply_group(std::vector<Request>& group) {
  while (true) {
    auto next = std::make_shared<StoreState>(*state());
    const bool is_applied = std::ranges::all_of(group, [&](Request& request) {
      if (request.failure) return true;
      try {
        apply(request, *next);
        return true;
      } catch (...) {
        request.failure = std::current_exception();
        return false;
      }
    });
    if (is_applied) return next;
  }
}

void Committer::apply(Request& request, StoreState& state) {
  if (request.make) set_commit(request, request.make(state));
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const CommitStamp stamp{state.last_commit.number + 1,
                          std::chrono::duration_cast<std::chrono::microseconds>(now).count()};
  state.apply(request.commit, stamp, &tail_memory_);
  if (!request.record.empty()) request.record.replace(0, commit_stamp_bytes, encode_stamp(stamp));
}

void Committer::log_group(const std::vector<Request>& group) {
  std::vector<std::string_view> records;
  uint64_t bytes = 0;
  for (const Request& request : group) {
    if (request.failure || request.record.empty()) continue;
    records.push_back(request.record);
    bytes += request.record.size();
  }
  if (records.empty()) return;
  const ReserveUse use = least_reserve_use(group);
  log_.append(records, use);
  // The records may have fitted in space that the log held already, so only growing it shows room.
  if (use == ReserveUse::None && directory_.is_full() && log_.restore_reserve()) {
    directory_.note_room();
  }
  ++sync_count_;
  log_bytes_ += bytes;
  bytes_since_checkpoint_ += bytes;
}

void Committer::run_between_groups(const std::function<void()>& call) {
  // Not in the future, whose last owner may be the other thread: ThreadSanitizer cannot see the
  // reference count of an exception, and would report its destruction there as a race.
  std::exception_ptr failure;
  const auto task = std::make_shared<std::packaged_task<void()>>([&] {
    try {
      call();
    } catch (...) {
      failure = std::current_exception();
    }
  });
  std::future<void> result = task->get_future();
  {
    const std::lock_guard lock(queue_mutex_);
    calls_.emplace_back([task] { (*task)(); });
  }
  has_work_.notify_one();
  result.get();
  if (failure) std::rethrow_exception(failure);
}

bool Committer::restore_reserve() {
  bool has_room = false;
  run_between_groups([&] { has_room = log_.restore_reserve(); });
  return has_room;
}

Manifest Committer::begin_checkpoint(bool lends_reserve) {
  Manifest manifest;
  run_between_groups([&] {
    log_.start_next_file(lends_reserve);
    bytes_since_checkpoint_ = 0;
    manifest = {*state(), next_id_, log_.end().file};
  });
  return manifest;
}

}  // namespace asofdb
