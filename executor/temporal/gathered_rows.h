#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "executor/pipeline/pipeline.h"
#include "executor/spill/spill_file.h"
#include "executor/temporal/side.h"

namespace asofdb {

// Gathered rows are batches of the ordinal (int8), the key id (int4), and then the payload.
constexpr size_t gathered_time_column = 0;
constexpr size_t gathered_key_column = 1;
constexpr size_t gathered_payload_column = 2;

std::span<const Ordinal> gathered_times(const Batch& batch);
std::span<const KeyId> gathered_keys(const Batch& batch);
// Those whose key id says that they can match nothing.
void drop_rows_without_match(Batch& rows, std::vector<uint32_t>& scratch);

// A spill file that is made when it is first wanted. Thread-safe.
class LazySpillFile {
 public:
  explicit LazySpillFile(const OperatorContext& context) : context_(context) {}
  SpillFile& get();

 private:
  OperatorContext context_;
  std::mutex mutex_;
  std::optional<SpillFile> file_;
};

// The whole of an input, in its order, in memory or spilled.
class GatheredRows {
 public:
  struct Chunk {
    MorselIndex morsel = 0;
    Batch rows;  // no columns once spilled
    size_t bytes = 0;
    MemoryCharge charge;
    std::optional<SpillExtent> spilled;
    OrdinalRange times;
    bool is_sorted = false;
    std::vector<Ordinal> samples;  // evenly spaced, and at least one
    // Until ranks are assigned, for a type that has no ordinals of its own.
    Vector wide_times;
  };

  // One worker's share.
  class Part {
   public:
    explicit Part(GatheredRows& whole) : whole_(whole) {}

    void add(Batch rows, MorselIndex morsel, Vector wide_times = {});
    bool wants_to_spill() const;
    Task<void> spill();

   private:
    friend class GatheredRows;

    GatheredRows& whole_;
    std::vector<Chunk> chunks_;
    size_t spilled_chunks_ = 0;
    size_t unspilled_rows_ = 0;
  };

  explicit GatheredRows(const JoinContext& join) : join_(join), spill_file_(join) {}

  // Reads a stream of the side's match_exprs followed by its payload. Right rows that can match
  // nothing are dropped.
  Task<void> read(Stream stream, const SideColumns& columns);
  // Chunks end up ordered by morsel, and within one as they were added.
  void adopt(std::span<Part* const> parts);

  std::vector<Vector> wide_times() const;
  Task<void> assign_ranks(const TimeRanks& ranks);

  std::vector<Chunk>& chunks() { return chunks_; }
  const std::vector<Chunk>& chunks() const { return chunks_; }
  uint64_t row_count() const;
  // Takes a chunk's rows, from memory or from disk.
  Task<Batch> load(const Chunk& chunk);

 private:
  JoinContext join_;
  std::vector<Chunk> chunks_;
  LazySpillFile spill_file_;
};

}  // namespace asofdb
