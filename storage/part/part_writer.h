#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "common/async/wait_list.h"
#include "storage/part/part_builder.h"
#include "storage/sketch/table_sketches.h"

namespace asofdb {

// Turns stored rows into stored parts, in order, for statements and jobs alike. Blocks are cut by
// the bytes of the rows that they get. Each is encoded and written in the background as soon as it
// is full. One coroutine at a time may call it, and `finish` or `abandon` must be the last call.
class PartWriter {
 public:
  struct Options {
    Run run = Run::Main;
    StoredColumnsPtr columns;
    bool is_temporary = false;
    // For the blocks that are under way. One always is, however large.
    size_t max_bytes_under_way = 0;
    // Whether batches may be small samples of what their strings keep in memory.
    bool copies_strings = false;
    // Set if a batch may refer to few of the strings that it keeps alive, so that copying frees
    // memory.
    TableSketches* sketches = nullptr;
    // How many times the usual size a part may have.
    uint32_t part_scale = 1;
    // If set, runs in the background for each part, as soon as it is written.
    std::function<Task<void>(PartPtr)> on_part;
  };

  // Rows that wait for their block are charged to `memory`.
  PartWriter(PartFiles& files, Options options, MemoryPool& memory);

  // Suspends while too many blocks are under way. Throws the failure of any earlier one.
  Task<void> append(Batch rows);
  // Later rows go into another part.
  Task<void> end_part();
  // The same if a part has been begun, and then waits until all parts are complete.
  Task<void> complete_parts();
  // Gives back all the rows, if they are so few that they cost less in the log than in a file.
  std::vector<Batch> take_if_few();
  // The parts are durable, unless they are temporary.
  Task<std::vector<StoredPartPtr>> finish();
  Task<void> abandon();

 private:
  struct PendingBlock {
    std::vector<Batch> batches;
    uint32_t row_count = 0;
    MemoryCharge charge;
  };
  struct PendingPart {
    std::optional<PartBuilder> builder;
    uint32_t block_count = 0;
    uint64_t raw_bytes = 0;
    // The blocks not yet written, plus one while more blocks may be added.
    std::atomic<uint32_t> unfinished = 1;
    StoredPartPtr result;
  };
  // What background tasks share with this object, which may be gone the moment they report.
  struct Progress {
    explicit Progress(Scheduler& scheduler) : changed(scheduler) {}
    std::mutex mutex;
    size_t running = 0;
    std::exception_ptr failure;
    WaitList changed;
  };

  Task<void> start_block();
  void close_part();
  void start_in_background(Task<void> task);
  Task<void> write_block(PendingBlock rows, PendingPart& part, uint32_t number);
  EncodedColumn encode(std::vector<Batch>& batches, size_t position) const;
  Task<void> finish_if_whole(PendingPart& part);
  Task<void> wait_for_running(size_t at_most);
  void throw_failure() const;

  PartFiles& files_;
  Options options_;
  MemoryPool& memory_;
  PendingBlock pending_;
  std::vector<std::unique_ptr<PendingPart>> parts_;
  PendingPart* open_part_ = nullptr;
  std::shared_ptr<Progress> progress_;  // null until the first block
};

}  // namespace asofdb
