#pragma once

#include <memory>

#include "storage/log/end_mark.h"
#include "storage/records/manifest.h"

// Data directories of format 1, in which a table was a list of blocks, each in a file of its own.
// Those files stay where they are, as parts of one block. All of these block.
namespace asofdb {

struct Format1Store {
  Manifest contents;
  LogPosition log_end;
};

// The state after the last commit. If `seals`, rows that were only in the log or the manifest go
// to new parts as they are read, so that they need not fit in `memory` together. It changes no
// file that exists.
Format1Store read_format_1(const DataDirectory& directory, std::shared_ptr<const Metadata> empty,
                           PartFiles& files, MemoryPool& memory, bool seals);

// Takes effect in one step, when the manifest is replaced. After a crash before that, the
// directory is still of format 1, and this starts again.
void migrate_from_format_1(DataDirectory& directory, std::shared_ptr<const Metadata> empty,
                           PartFiles& files, MemoryPool& memory);

}  // namespace asofdb
