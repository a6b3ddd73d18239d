#include "storage/store/committer.h"

#include <algorithm>
#include <exception>
#include <future>

namespace asofdb {

Committer::Committer(DataDirectory& directory, RecoveredStore recovered, MemoryPool& tail_memory)
    : directory_(directory),
      tail_memory_(tail_memory),
      log_(directory, recovered.log_end),
      held_blocks_(std::move(recovered.named_blocks)),
      state_(std::make_shared<StoreState>(std::move(recovered.state))),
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

void Committer::submit(StoreCommit commit, std::string record,
                       std::function<void(CommitOutcome)> done) {
  // Under the lock, as `done` may lead to this object's destruction before the call returns.
  const std::lock_guard lock(queue_mutex_);
  requests_.push_back({std::move(commit), std::move(record), std::move(done)});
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

void Committer::commit_group(std::vector<Request>& group) {
  try {
    directory_.require_writable();
    std::shared_ptr<const StoreState> next = apply_group(group);
    log_group(group);
    publish(std::move(next));
  } catch (...) {
    for (Request& request : group) {
      if (!request.outcome.failure) request.outcome.failure = std::current_exception();
    }
  }
  for (Request& request : group) {
    if (!request.outcome.failure) ++commit_count_;
    request.commit = {};
    request.done(std::move(request.outcome));
  }
}

// A commit that cannot be applied spoils the state, so the others are applied again without it.
std::shared_ptr<const StoreState> Committer::apply_group(std::vector<Request>& group) {
  while (true) {
    auto next = std::make_shared<StoreState>(*state());
    const bool is_applied = std::ranges::all_of(group, [&](Request& request) {
      if (request.outcome.failure) return true;
      try {
        request.outcome.first_row_ids = next->apply(request.commit, &tail_memory_);
        return true;
      } catch (...) {
        request.outcome.failure = std::current_exception();
        return false;
      }
    });
    if (is_applied) return next;
  }
}

void Committer::log_group(const std::vector<Request>& group) {
  const size_t held_before = held_blocks_.size();
  std::vector<std::string_view> records;
  uint64_t bytes = 0;
  for (const Request& request : group) {
    if (request.outcome.failure || request.record.empty()) continue;
    records.push_back(request.record);
    bytes += request.record.size();
    for (const TableChange& change : request.commit.tables) {
      collect_blocks(change.appended, held_blocks_);
    }
  }
  if (records.empty()) return;
  try {
    if (held_blocks_.size() > held_before) directory_.sync_folder(FileKind::Block);
    log_.append(records);
  } catch (...) {
    // Once writing has stopped, the records may be in the log after all.
    if (!directory_.is_stopped()) held_blocks_.resize(held_before);
    throw;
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

std::shared_ptr<const TableVersion> Committer::rearrange(
    Oid table, const std::function<void(TableVersion&)>& change) {
  std::shared_ptr<TableVersion> version;
  run_between_groups([&] {
    auto next = std::make_shared<StoreState>(*state());
    const auto found = next->tables.find(table);
    if (found == next->tables.end()) return;
    version = std::make_shared<TableVersion>(*found->second.version);
    change(*version);
    found->second.version = version;
    publish(std::move(next));
  });
  return version;
}

Committer::Boundary Committer::begin_checkpoint() {
  Boundary boundary;
  run_between_groups([&] {
    log_.start_next_file();
    bytes_since_checkpoint_ = 0;
    boundary = {state(), log_.end().file, held_blocks_.size()};
    // Held from now on, since a checkpoint that fails may still have replaced the manifest.
    std::ranges::move(boundary.state->blocks(), std::back_inserter(held_blocks_));
  });
  return boundary;
}

void Committer::end_checkpoint(const Boundary& boundary) {
  run_between_groups([&] {
    held_blocks_.erase(held_blocks_.begin(), held_blocks_.begin() + boundary.older_held_blocks);
  });
}

bool Committer::holds_unused_blocks() {
  bool holds_unused = false;
  run_between_groups([&] {
    // A block is held twice only after a failed checkpoint, which is to be tried again anyway.
    holds_unused = std::ranges::any_of(
        held_blocks_, [](const StoredBlockPtr& block) { return block.use_count() == 1; });
  });
  return holds_unused;
}

}  // namespace asofdb
