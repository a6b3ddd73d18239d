#pragma once

#include <functional>
#include <memory>

#include "common/async/cancellation.h"
#include "common/async/scheduler.h"
#include "executor/formats/copy_progress.h"
#include "executor/formats/file_access.h"
#include "planner/plan/table_function.h"

namespace asofdb {

// Told of the counts that a function's scans will keep, which live as long as its plan.
using ProgressWatcher = std::function<void(std::weak_ptr<const CopyProgress>)>;
// Told of what a scan skips, by its workers.
using NoticeSink = std::function<void(const SqlError&)>;

// Binds read_csv, read_json and read_parquet. Binding blocks, to read the files and
// learn their columns, so a plan that has one of them must not be reused by a later statement. The
// cancellation, if any, must outlive the binder.
TableFunctionBinder file_function_binder(FileAccess access, Scheduler& scheduler,
                                         const Cancellation* cancellation = nullptr,
                                         ProgressWatcher watch = {}, NoticeSink notify = {});

}  // namespace asofdb
