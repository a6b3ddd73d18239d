#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "catalog/schema/definitions.h"
#include "common/vector/vector.h"
#include "functions/function_context.h"

namespace asofdb {

// A relation whose rows are computed when it is scanned, such as pg_class.
struct VirtualTable : RelationDefinition {
  explicit VirtualTable(ObjectKind object_kind = ObjectKind::VirtualTable)
      : RelationDefinition(object_kind) {}

  // Every column, in batches of any size. Thread-safe.
  virtual std::vector<Batch> rows(const FunctionContext& context) const = 0;
  virtual double estimated_rows() const { return 100; }
};

// Reads as one row of last_value, log_cnt and is_called.
struct SequenceDefinition : VirtualTable {
  SequenceDefinition();

  std::vector<Batch> rows(const FunctionContext& context) const override;
  double estimated_rows() const override { return 1; }

  TypeId type = TypeId::Int8;
  int64_t start = 1;
  int64_t increment = 1;
  int64_t min = 1;
  int64_t max = INT64_MAX;
  int64_t cache = 1;
  bool cycles = false;
  // Names the counter in storage. A new one, as RESTART gives, begins again at `first_value`.
  Oid storage_id = 0;
  int64_t first_value = 1;
  // The column that it is dropped with, if any.
  Dependency owned_by;
  bool is_identity = false;
};

// The virtual tables and views of pg_catalog and information_schema. They belong to the program:
// every catalog has them, and none is stored.
class VirtualTableRegistry {
 public:
  // The relation needs a name, columns, an oid below first_user_oid, and one of those two schemas
  // as its parent. Its columns are numbered here.
  void add(std::shared_ptr<RelationDefinition> relation);
  const std::vector<RelationPtr>& relations() const { return relations_; }

 private:
  std::vector<RelationPtr> relations_;
};

}  // namespace asofdb
