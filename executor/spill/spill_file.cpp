#include "executor/spill/spill_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "common/hash.h"
#include "common/memory/memory_budget.h"
#include "executor/spill/batch_bytes.h"
#include "executor/spill/spill_space.h"

namespace asofdb {
namespace {

SqlError spill_error(std::string_view action, int error) {
  const bool is_full = error == ENOSPC || error == EDQUOT;
  return {is_full ? SqlState::DiskFull : SqlState::IoError, "could not {} a spill file: {}", action,
          std::generic_category().message(error)};
}

int open_nameless_file(const std::string& directory) {
  int descriptor = open(directory.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  if (descriptor >= 0) return descriptor;
  // Not every file system has O_TMPFILE.
  std::string path = directory + "/spill-XXXXXX";
  descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) throw spill_error("create", errno);
  unlink(path.c_str());
  return descriptor;
}

// Repeats a pread or pwrite, which is told how many bytes are done, until all are.
void transfer_all(std::string_view action, size_t size,
                  const std::function<ssize_t(size_t)>& call) {
  for (size_t done = 0; done < size;) {
    const ssize_t count = call(done);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) throw spill_error(action, count == 0 ? EIO : errno);
    done += count;
  }
}

uint64_t spill_checksum(const std::byte* bytes, size_t size) {
  return hash_bytes({reinterpret_cast<const char*>(bytes), size});
}

// The extent's offset is within `out`.
SpillExtent append_group(std::span<const Batch> batches, PodArray<std::byte>& out) {
  const size_t start = out.size();
  for (const Batch& batch : batches) append_batch_bytes(batch, out);
  return {start, out.size() - start, spill_checksum(out.data() + start, out.size() - start)};
}

size_t spilled_size_bound(std::span<const Batch> batches) {
  constexpr size_t header_and_padding = 80;
  size_t size = 0;
  for (const Batch& batch : batches) {
    size += batch.byte_size() + (batch.columns.size() + 1) * header_and_padding;
  }
  return size;
}

}  // namespace

SpillFile::SpillFile(QueryContext& query, OperatorStats& stats)
    : SpillFile(query.scheduler, *query.spill_space, stats.memory) {
  query_ = &query;
  stats_ = &stats;
}

SpillFile::SpillFile(Scheduler& scheduler, SpillSpace& space, MemoryPool& memory)
    : scheduler_(scheduler),
      space_(space),
      memory_(memory),
      descriptor_(open_nameless_file(space.directory())) {}

SpillFile::~SpillFile() {
  // Closing frees every page of the file, which would hold up the query's end or its error.
  scheduler_.post_blocking([descriptor = descriptor_] { close(descriptor); });
  space_.release(size_);
}

Task<SpillExtent> SpillFile::write(std::span<const Batch> batches) {
  PodArray<std::byte> bytes(&memory_);
  bytes.reserve(spilled_size_bound(batches));
  SpillExtent extent = append_group(batches, bytes);
  extent.offset = co_await append(bytes);
  co_return extent;
}

Task<std::vector<SpillExtent>> SpillFile::write_groups(std::span<const std::vector<Batch>> groups) {
  size_t bound = 0;
  for (const auto& group : groups) bound += spilled_size_bound(group);
  PodArray<std::byte> bytes(&memory_);
  bytes.reserve(bound);
  std::vector<SpillExtent> extents;
  for (const auto& group : groups) extents.push_back(append_group(group, bytes));
  const uint64_t start = co_await append(bytes);
  for (SpillExtent& extent : extents) extent.offset += start;
  co_return extents;
}

Task<uint64_t> SpillFile::append(std::span<const std::byte> bytes) {
  if (query_ != nullptr) query_->check_in();
  space_.reserve(bytes.size());
  const uint64_t offset = size_.fetch_add(bytes.size());
  co_await run_blocking(scheduler_, [&] {
    transfer_all("write", bytes.size(), [&](size_t done) {
      return pwrite(descriptor_, bytes.data() + done, bytes.size() - done, offset + done);
    });
  });
  if (stats_ != nullptr) stats_->bytes_spilled += bytes.size();
  co_return offset;
}

Task<std::vector<Batch>> SpillFile::read(SpillExtent extent) const {
  if (query_ != nullptr) query_->check_in();
  if (extent.bytes == 0) co_return {};
  Buffer bytes(extent.bytes, &memory_);
  co_await run_blocking(scheduler_, [&] {
    transfer_all("read", bytes.size(), [&](size_t done) {
      return pread(descriptor_, bytes.data() + done, bytes.size() - done, extent.offset + done);
    });
  });
  if (spill_checksum(bytes.data(), bytes.size()) != extent.checksum) {
    throw SqlError(SqlState::DataCorrupted, "a spill file in \"{}\" is damaged",
                   space_.directory());
  }
  co_return batches_from_bytes(std::move(bytes));
}

bool should_spill(const QueryContext& query) {
  if (query.spill_space == nullptr) return false;
  return query.settings().debug_force_spill ||
         query.memory.used() / query.copies > budget::query_is_short.of(query.memory_share());
}

}  // namespace asofdb
