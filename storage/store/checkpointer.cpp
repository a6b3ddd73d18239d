#include "storage/store/checkpointer.h"

#include <algorithm>

namespace asofdb {

Checkpointer::Checkpointer(PartFiles& files, Committer& committer, uint64_t log_bytes)
    : files_(files), committer_(committer), log_bytes_(log_bytes), ended_(files.scheduler()) {}

// Waiting for as much log as the manifest is long keeps the cost for each commit level, however
// much the store holds.
bool Checkpointer::is_due() const {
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
  DataDirectory& directory = files_.directory();
  // First, as it may make the room that the manifest needs.
  files_.remove_discarded();
  is_unfinished_ = true;
  const Manifest manifest = committer_.begin_checkpoint();
  manifest_bytes_ = write_manifest(directory, manifest);
  is_unfinished_ = false;
  ++count_;
  for (const uint64_t number : directory.numbers_of(FileKind::Log)) {
    if (number >= manifest.first_log_file) break;
    directory.files().remove(directory.path_of(FileKind::Log, number));
  }
}

}  // namespace asofdb
