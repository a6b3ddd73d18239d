#include "storage/store/checkpointer.h"

#include <algorithm>

namespace asofdb {

Checkpointer::Checkpointer(PartFiles& files, Committer& committer, uint64_t log_bytes,
                           uint64_t log_reserve_bytes)
    : files_(files),
      committer_(committer),
      log_bytes_(log_bytes),
      log_reserve_bytes_(log_reserve_bytes),
      ended_(files.scheduler()) {}

// Waiting for as much log as the manifest is long keeps the cost for each commit level, however
// much the store holds.
bool Checkpointer::is_due() const {
  if (files_.directory().is_full()) return has_work();
  return (is_unfinished_ && !is_running_) ||
         committer_.bytes_since_checkpoint() >= std::max<uint64_t>(log_bytes_, manifest_bytes_);
}

Task<void> Checkpointer::run() {
  co_await ended_.wait_until([this] { return !is_running_.exchange(true); });
  std::exception_ptr failure;
  try {
    co_await run_blocking(files_.scheduler(), [this] { write(); });
  } catch (...) {
    failure = std::current_exception();
  }
  is_running_ = false;
  ended_.notify_all();
  if (failure) std::rethrow_exception(failure);
}

void Checkpointer::write() {
  // First, as it may make the room that the manifest needs.
  files_.remove_discarded();
  // It may be the log itself that fills the disk. A reserve that is lent may be lost to another
  // process, so there must be more to gain.
  const bool is_log_long =
      is_unfinished_ || committer_.bytes_since_checkpoint() > log_reserve_bytes_;
  if (!files_.directory().is_full() || !is_log_long ||
      manifest_size(*committer_.state()) > log_reserve_bytes_ / 2) {
    return replace_manifest(false);
  }
  try {
    replace_manifest(true);
  } catch (...) {
    committer_.restore_reserve();
    throw;
  }
  committer_.restore_reserve();
}

void Checkpointer::replace_manifest(bool borrows_reserve) {
  DataDirectory& directory = files_.directory();
  const Manifest manifest = committer_.begin_checkpoint(borrows_reserve);
  is_unfinished_ = true;
  manifest_bytes_ = write_manifest(directory, manifest);
  is_unfinished_ = false;
  ++count_;
  for (const uint64_t number : directory.numbers_of(FileKind::Log)) {
    if (number >= manifest.first_log_file) break;
    directory.files().remove(directory.path_of(FileKind::Log, number));
  }
}

}  // namespace asofdb
