#pragma once

#include <optional>
#include <vector>

#include "storage/index/index_spec.h"
#include "storage/part/part_files.h"
#include "storage/table/table_version.h"

// Which parts are worth rewriting. Each plan is one short step.
namespace asofdb {

// A seal or a merge: some live rows, to be written anew in order of id.
struct MergePlan {
  Run output = Run::Main;
  // These give all their rows, and go.
  std::vector<PartId> replaced;
  // If set, the side run also gives its rows with ids in [first_id, end_id).
  bool folds_side_run = false;
  RowId first_id = 0;
  RowId end_id = 0;
  // How many times the usual size a new part may have.
  uint32_t part_scale = 1;
};

// Whether the run's tail would fill a good part of a block.
bool has_long_tail(const TableVersion& table, Run run, const PartLimits& limits);
// For the run's oldest chunks. It needs nothing that is on disk.
std::optional<MergePlan> plan_seal(const TableVersion& table, Run run, const PartLimits& limits);
// For side parts of which so many overlap that a reader would have to hold too much.
std::optional<MergePlan> plan_side_merge(const TableVersion& table);

enum class Thoroughness : uint8_t {
  // Merge small parts of like size, and rewrite those that have lost a quarter of their rows. Fold
  // the side run in once it has a sixteenth of the rows.
  Routine,
  // Leave no deleted row, dropped column or side row, and merge all small parts.
  Vacuum,
};

constexpr size_t max_merged_parts = 256;

bool is_side_run_due(const TableVersion& table, Thoroughness thoroughness,
                     const PartLimits& limits);
// Whether the part is worth rewriting even alone.
bool is_wasteful(const MarkedPart& part, const TableVersion& table, Thoroughness thoroughness);

// One pass over the main run, from its first id to its last. The table may change between steps.
class MergePass {
 public:
  MergePass(const TableVersion& table, const IndexSpecs& indexes, Thoroughness thoroughness,
            const PartLimits& limits);

  // Where the next step begins.
  RowId next_id() const { return next_id_; }
  // Nothing at the end. See StoredPart for the pool.
  Task<std::optional<MergePlan>> next(const TableVersion& table, MemoryPool& own_memory);

 private:
  using Position = PartTree::Iterator;

  bool is_small(const MarkedPart& part) const;
  std::vector<PartId> choose_neighbours(const TableVersion& table, Position& at, bool is_due) const;
  MergePlan plan_gap(const TableVersion& table, Position after, RowId side_id) const;
  std::optional<MergePlan> plan(const TableVersion& table, RowId side_id) const;

  Thoroughness thoroughness_;
  uint32_t part_scale_;
  PartLimits limits_;
  bool folds_side_run_;
  RowId next_id_ = 0;
  RowId end_id_;
};

}  // namespace asofdb
