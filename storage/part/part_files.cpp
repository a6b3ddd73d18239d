#include "storage/part/part_files.h"

#include <spdlog/spdlog.h>

#include "common/memory/memory_budget.h"
#include "storage/encoding/column_data.h"

namespace asofdb {

// Parts are small enough for a merge to take a moment and little spare disk.
PartLimits PartLimits::under(size_t memory_limit, uint32_t debug_block_rows) {
  constexpr uint64_t max_block_bytes = uint64_t{64} << 20;
  constexpr uint64_t max_part_bytes = uint64_t{256} << 20;
  const uint32_t blocks = debug_block_rows != 0 ? 4 : 16;
  const uint64_t block_bytes = std::min(max_block_bytes, budget::one_block.of(memory_limit));
  return {debug_block_rows != 0 ? debug_block_rows : max_block_rows, block_bytes, blocks,
          std::min(max_part_bytes, blocks * block_bytes)};
}

PartFile::~PartFile() {
  owner_.cache_.erase_file(number_);
  const std::lock_guard lock(owner_.mutex_);
  owner_.discarded_.insert(owner_.in_use_.extract(number_));
}

std::string PartFile::path() const {
  return owner_.directory_.path_of(FileKind::Block, number_);
}

void PartFile::give_up_index(const IndexFile& file, const SqlError& damage) const {
  spdlog::warn("{}, and will be built again. {}", damage.message(), damage.detail());
  indexes_.detach(file);
  owner_.indexes_.note_missing();
}

PartFiles::PartFiles(DataDirectory& directory, Scheduler* scheduler, MemoryPool& memory,
                     size_t cache_bytes, PartLimits limits)
    : directory_(directory), scheduler_(scheduler), cache_(memory, cache_bytes), limits_(limits) {
  if (scheduler != nullptr) sort_allowance_.emplace(*scheduler, memory);
}

PartFilePtr PartFiles::allocate() {
  std::unique_lock lock(mutex_);
  const uint64_t number = next_number_++;
  lock.unlock();
  return adopt(number);
}

PartFilePtr PartFiles::adopt(uint64_t number) {
  const std::lock_guard lock(mutex_);
  if (!in_use_.insert(number).second) {
    throw SqlError(SqlState::DataCorrupted, "part {} is named twice", number);
  }
  discarded_.erase(number);
  next_number_ = std::max(next_number_, number + 1);
  return std::make_shared<PartFile>(*this, number);
}

void PartFiles::reserve_numbers_through(uint64_t number) {
  const std::lock_guard lock(mutex_);
  next_number_ = std::max(next_number_, number + 1);
}

void PartFiles::remove_discarded() {
  const std::lock_guard one_at_a_time(removal_mutex_);
  std::unique_lock lock(mutex_);
  const std::set<uint64_t> numbers = std::exchange(discarded_, {});
  lock.unlock();
  // A commit that failed as writing stopped may be in the log after all, and need its parts.
  if (directory_.is_stopped()) return;
  indexes_.remove_discarded();
  // If one cannot be removed, the next start removes it and the rest.
  for (const uint64_t number : numbers) {
    directory_.files().remove(directory_.path_of(FileKind::Block, number));
  }
}

void PartFiles::remove_unknown() {
  const std::vector<uint64_t> numbers = directory_.numbers_of(FileKind::Block);
  {
    const std::lock_guard lock(mutex_);
    discarded_.clear();
    for (const uint64_t number : numbers) {
      if (!in_use_.contains(number)) discarded_.insert(number);
      next_number_ = std::max(next_number_, number + 1);
    }
  }
  remove_discarded();
  // Numbers are given out again, so an index file that a crash left behind must not come back.
  directory_.sync_folder(FileKind::Index);
}

}  // namespace asofdb
