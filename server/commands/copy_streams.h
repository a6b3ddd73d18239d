#pragma once

#include "executor/formats/copy_options.h"
#include "executor/formats/copy_progress.h"
#include "server/engine/activity.h"
#include "server/session/cursor.h"

// Moving the bytes of a COPY between the executor and the client or a file.
namespace asofdb {

// Shows a COPY in pg_stat_progress_copy for as long as it lives.
class ShownCopy {
 public:
  ShownCopy(Activity& activity, Oid table, bool is_from, bool is_file);
  ShownCopy(const ShownCopy&) = delete;
  ShownCopy& operator=(const ShownCopy&) = delete;
  ~ShownCopy();

  const std::shared_ptr<CopyProgress>& progress() const { return progress_; }

 private:
  Activity& activity_;
  std::shared_ptr<CopyProgress> progress_;
};

// Asks the client for its data at the first read, by when every check has passed.
std::shared_ptr<ByteInput> client_copy_input(SessionContext& session, const CopyOptions& options,
                                             size_t column_count,
                                             std::shared_ptr<CopyProgress> progress);

struct CopyOut {
  SessionContext& session;
  Cursor& rows;
  std::vector<NamedType> columns;
  CopyOptions options;
  CopyProgress& progress;
};

// These return the number of rows.
Task<uint64_t> copy_to_client(const CopyOut& copy);
Task<uint64_t> copy_to_file(const CopyOut& copy, std::string path);

}  // namespace asofdb
