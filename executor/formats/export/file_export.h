#pragma once

#include <memory>
#include <string>
#include <vector>

#include "executor/formats/copy_progress.h"
#include "executor/formats/copy_to.h"
#include "executor/formats/export/output_file.h"
#include "executor/formats/file_access.h"

// COPY TO a file or, with PARTITION_BY, a folder.
namespace asofdb {

// The references must outlive the writers.
struct FileExport {
  std::vector<NamedType> columns;
  CopyOptions options;
  Settings settings;
  Scheduler& scheduler;
  MemoryPool& memory;
  SpillSpace& spill_space;
  const Cancellation& cancellation;
  CopyProgress& progress;
};

// Nothing shows at `path` until the writer finishes.
std::unique_ptr<BatchWriter> make_export_writer(FileExport what, const FileAccess& access,
                                                const std::string& path);

// These two serve the above. `path` has been resolved, and `name` is what the user called it.
std::unique_ptr<BatchWriter> make_file_writer(const FileExport& what, std::string path,
                                              const std::string& name, Durability durability);
std::unique_ptr<BatchWriter> make_partition_writer(FileExport what, std::string path);

}  // namespace asofdb
