#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "catalog/context/sequence_access.h"
#include "catalog/schema/catalog.h"
#include "catalog/schema/virtual_table.h"

namespace asofdb {

class Store;
class TableVersion;
struct StoreState;

// A relation's name as written.
struct RelationName {
  std::string schema;  // empty if it is not qualified
  std::string name;

  // As messages spell it.
  std::string to_string() const { return schema.empty() ? name : schema + "." + name; }
};

// Who is looking names up, and where.
struct NameScope {
  Oid database = 0;
  Oid role = 0;
  // The session's own schema, which is in the catalog only once it has been needed.
  Oid temporary_schema = 0;
  std::vector<std::string> search_path;
};

struct TableSize {
  uint64_t live_rows = 0;
  uint64_t deleted_rows = 0;
  uint64_t bytes = 0;  // of its blocks on disk and its tail in memory
  uint64_t next_row_id = 0;
};

// One column of one of a table's blocks.
struct BlockColumnReport {
  uint64_t block = 0;  // unique in the data directory
  uint64_t file = 0;   // the number in its file's name
  uint32_t rows = 0;   // with the deleted ones
  uint32_t deleted_rows = 0;
  size_t column = 0;  // its position in the table
  std::string_view encoding;
  uint64_t bytes = 0;
};

// The catalog as one statement sees it, for the binder and for functions. Thread-safe. It stays
// as it is when the transaction moves on or ends, but must not outlive the Instance.
class CatalogContext {
 public:
  // A snapshot's definitions and counters without its rows, so that a cursor holds only the tables
  // that it reads.
  struct Stored;
  static std::shared_ptr<const Stored> without_rows(const StoreState& snapshot, const Store& store);

  // A context that only looks names up needs neither `stored` nor `sequences`.
  CatalogContext(std::shared_ptr<const Catalog> catalog, NameScope scope,
                 std::shared_ptr<const Stored> stored, std::shared_ptr<SequenceAccess> sequences,
                 bool is_read_only);

  const Catalog& catalog() const { return *catalog_; }
  const NameScope& scope() const { return scope_; }
  Oid database() const { return scope_.database; }
  Oid role() const { return scope_.role; }
  // The same for another role or search path.
  CatalogContext with_scope(NameScope scope) const;

  // The schemas of the search path that exist. Unless it names them, pg_temp and pg_catalog come
  // first when `with_implicit` is set.
  std::vector<Oid> search_schemas(bool with_implicit) const;
  // Knows "pg_temp". Null if there is none.
  std::shared_ptr<const SchemaDefinition> find_schema(std::string_view name) const;
  // Null if there is none.
  RelationPtr find_relation(const RelationName& name) const;
  // Throws 42P01 if there is none, and 42809 for an index.
  RelationPtr relation(const RelationName& name) const;
  std::optional<FoundIndex> find_index(const RelationName& name) const;
  // With "pg_temp" for the session's own schema, so that it can be looked up again.
  RelationName qualified_name(const CatalogObject& object) const;

  // As of the last commit. Null if the table was not in that.
  std::shared_ptr<const TableVersion> committed_rows(const TableDefinition& table) const;
  // Likewise.
  TableSize table_size(const TableDefinition& table) const;
  // Likewise, of the files of one index, or with zero of all. It may block.
  uint64_t index_bytes(const TableDefinition& table, Oid index = 0) const;
  // Likewise, without the tail. It blocks while it reads footers.
  std::vector<BlockColumnReport> block_columns(const TableDefinition& table) const;

  // The functions of these names, with their errors. Only lastval checks a privilege.
  int64_t nextval(Oid sequence) const;
  int64_t currval(Oid sequence) const;
  int64_t lastval() const;
  void setval(Oid sequence, SequencePosition position) const;
  SequencePosition position(const SequenceDefinition& sequence) const;

 private:
  std::vector<Oid> schemas_for(const RelationName& name) const;
  std::shared_ptr<const SequenceDefinition> find_sequence(Oid oid) const;
  void require_writable(const SequenceDefinition& sequence, std::string_view function) const;

  std::shared_ptr<const Catalog> catalog_;
  NameScope scope_;
  std::shared_ptr<const Stored> stored_;
  std::shared_ptr<SequenceAccess> sequences_;
  bool is_read_only_;
};

// Oids are unique across databases, but a session must not learn of another's objects by them.
bool is_in_other_database(const CatalogContext& context, Oid oid);

}  // namespace asofdb
