#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "catalog/schema/definitions.h"
#include "storage/store/view_upkeep.h"

namespace asofdb {

class Engine;
class ViewRefresher;

struct ViewFailure {
  SqlError error;
  int64_t time = 0;  // a timestamptz
};

// Times have the type of the view's time column, and are NULL where a span is open or absent.
struct ViewStatus {
  // Each from its first time up to, and without, its second. NULL is no bound.
  using Spans = std::vector<std::pair<Value, Value>>;

  TablePtr view;
  uint64_t commit = 0;
  bool awaits_restore = false;
  // The table whose time it follows. Null if its query can no longer be kept: the last failure then
  // says why, and the fields between are unset.
  TablePtr source;
  size_t time_position = 0;
  Value horizon;
  Spans kept_spans;
  // A change to the right side of an ASOF join with no tolerance is shown as reaching to the end.
  Spans changed_spans;
  bool has_changed_null_time = false;
  // Of a background job that has not succeeded since.
  std::optional<ViewFailure> last_failure;
};

// Does the work on incremental views that storage's maintenance asks for, each piece in a
// transaction of its own, as the view's owner. Thread-safe.
class ViewJobs final : public ViewUpkeep {
 public:
  explicit ViewJobs(Engine& engine) : engine_(engine) {}

  Task<void> store(Oid view, Cancellation& cancellation) override;
  Task<void> apply_retention(Oid view, Cancellation& cancellation) override;
  bool is_read_by_views(Oid table) const override;
  Task<bool> keep_history(Oid table, int64_t cut, Cancellation& cancellation) override;

  // Of the database's incremental views, as of the last commit. It reads no rows.
  std::vector<ViewStatus> statuses(Oid database);

 private:
  enum class Purpose : uint8_t { Store, OwnRetention, SourceRetention };
  using Work = std::function<Task<void>(ViewRefresher&, Oid view)>;

  // Does the work for each of these views of one database, in one transaction. What it throws names
  // the view that failed, and is noted for it.
  Task<void> run(std::vector<TablePtr> views, Purpose purpose, Work work,
                 Cancellation& cancellation);
  void note_outcome(Oid view, Purpose purpose, std::optional<ViewFailure> failure);

  Engine& engine_;
  std::mutex mutex_;
  std::map<std::pair<Oid, Purpose>, ViewFailure> failures_;
};

}  // namespace asofdb
