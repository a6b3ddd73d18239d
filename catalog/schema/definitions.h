#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/vector/value.h"
#include "functions/domain_use.h"
#include "functions/locale/collation.h"

// What the catalog knows of each object. A definition never changes once it is in a catalog: to
// alter an object, copy it, edit the copy and give that to Transaction::put.
namespace asofdb {

// One series of oids serves every database. These are fixed, and PostgreSQL's where it fixes them.
constexpr Oid public_role_oid = 0;  // the grantee PUBLIC
constexpr Oid postgres_database_oid = 5;
constexpr Oid postgres_role_oid = 10;
constexpr Oid pg_catalog_oid = 11;
constexpr Oid public_schema_oid = 2200;  // in the database `postgres` only
constexpr Oid information_schema_oid = 13000;
constexpr Oid first_user_oid = 16384;

constexpr size_t max_name_bytes = 63;
constexpr size_t max_table_columns = 1600;

enum class ObjectKind : uint8_t {
  Role,
  Database,
  Schema,
  Table,
  View,
  Sequence,
  VirtualTable,
  MaterializedView,
  Type,
  Routine,
  Extension
};

// As messages spell it: "table", "view".
std::string_view kind_name(ObjectKind kind);

// The numbers are stored.
enum class Privilege : uint32_t {
  Insert = 1 << 0,
  Select = 1 << 1,
  Update = 1 << 2,
  Delete = 1 << 3,
  Truncate = 1 << 4,
  References = 1 << 5,
  Trigger = 1 << 6,
  Execute = 1 << 7,
  Usage = 1 << 8,
  Create = 1 << 9,
  Temporary = 1 << 10,
  Connect = 1 << 11,
};

// One entry of an access control list. The masks are unions of Privilege values.
struct AclEntry {
  Oid grantee = public_role_oid;
  Oid grantor = 0;
  uint32_t privileges = 0;
  uint32_t grant_options = 0;
};

// From ALTER DEFAULT PRIVILEGES: what is granted on objects that a role creates later.
struct DefaultAcl {
  Oid creator = 0;
  ObjectKind kind = ObjectKind::Table;
  std::vector<AclEntry> acl;
};

// A column's attnum. It counts from 1, never changes and is not used again after DROP COLUMN.
using AttributeNumber = int16_t;

// Something that stored SQL names: a whole object, or one of its columns.
struct Dependency {
  Oid object = 0;
  AttributeNumber column = 0;

  friend auto operator<=>(const Dependency&, const Dependency&) = default;
};

struct CatalogObject {
  explicit CatalogObject(ObjectKind object_kind) : kind(object_kind) {}
  CatalogObject(const CatalogObject&) = default;
  CatalogObject& operator=(const CatalogObject&) = default;
  virtual ~CatalogObject() = default;

  // Null if this is some other kind of object.
  template <typename Definition>
  const Definition* as() const {
    return dynamic_cast<const Definition*>(this);
  }

  ObjectKind kind;
  Oid oid = 0;
  // A relation's schema, or the database of a schema or an extension. Zero for roles, for
  // databases, and for pg_catalog and information_schema, which every database shares.
  Oid parent = 0;
  std::string name;
  Oid owner = postgres_role_oid;
  // Absent until the first GRANT or REVOKE, which means the kind's default privileges.
  std::optional<std::vector<AclEntry>> acl;
  std::optional<std::string> comment;
  // A session's own schema or something in it. Never stored.
  bool is_temporary = false;
};

struct RoleMembership {
  Oid role = 0;
  Oid grantor = 0;
  bool with_admin_option = false;
};

struct RoleDefinition : CatalogObject {
  RoleDefinition() : CatalogObject(ObjectKind::Role) {}

  bool is_superuser = false;
  bool inherits = true;
  bool can_create_roles = false;
  bool can_create_databases = false;
  bool can_login = false;
  bool can_replicate = false;
  bool bypasses_row_security = false;
  int32_t connection_limit = -1;
  // "SCRAM-SHA-256$...", or empty if the role has no password.
  std::string password_verifier;
  std::optional<int64_t> valid_until;  // a timestamptz
  std::vector<RoleMembership> member_of;
  std::map<std::string, std::string> settings;  // from ALTER ROLE ... SET
  // Those with IN DATABASE. The database may have been dropped since.
  std::map<Oid, std::map<std::string, std::string>> database_settings;
};

struct DatabaseDefinition : CatalogObject {
  DatabaseDefinition() : CatalogObject(ObjectKind::Database) {}

  // What the collation "default" stands for.
  Locale locale() const;

  // As find_locale spells them.
  std::string lc_collate{new_database_locale};
  std::string lc_ctype{new_database_locale};
  std::optional<std::string> icu_locale;  // overrides both
  bool allows_connections = true;
  bool is_template = false;
  int32_t connection_limit = -1;
  std::map<std::string, std::string> settings;  // from ALTER DATABASE ... SET
  std::vector<DefaultAcl> default_acls;
};

struct SchemaDefinition : CatalogObject {
  SchemaDefinition() : CatalogObject(ObjectKind::Schema) {}

  std::vector<DefaultAcl> default_acls;
};

// That a database uses one of built_in_extensions.
struct ExtensionDefinition : CatalogObject {
  ExtensionDefinition() : CatalogObject(ObjectKind::Extension) {}

  Oid schema = 0;  // in which its functions are found
};

// An expression as schema-qualified SQL. One that reads its table's columns names them bare.
struct StoredExpression {
  std::string sql;
  std::vector<Dependency> dependencies;
};

enum class Identity : uint8_t { None, Always, ByDefault };

// What a type's name declares.
struct DeclaredType {
  Type type;
  DomainUse domain;

  Oid oid() const { return domain.oid != 0 ? domain.type_oid() : type.oid(); }
  // Throws 0A000 for a domain over an array.
  DeclaredType array_of() const;
};

struct ColumnDefinition {
  DeclaredType declared_type() const { return {type, domain}; }

  std::string name;
  Type type;
  AttributeNumber number = 0;
  bool not_null = false;
  // A serial or identity column has the default nextval('sequence').
  std::optional<StoredExpression> default_value;
  Oid default_oid = 0;  // of its row in pg_attrdef
  Identity identity = Identity::None;
  // What rows that are older than the column hold.
  Value missing_value;
  std::optional<std::string> comment;
  Collation collation = Collation::Default;  // which stands for the type's
  std::vector<AclEntry> acl;  // what is granted besides the privileges on its relation
  DomainUse domain;
  // Then `default_value` computes it, whenever a row is written, from the row's other columns.
  bool is_generated = false;
};

// Anything that FROM can name.
struct RelationDefinition : CatalogObject {
  using CatalogObject::CatalogObject;

  // Positions in `columns`.
  std::optional<size_t> find_column(std::string_view column_name) const;
  size_t position_of(AttributeNumber number) const;

  // Without dropped ones, in ascending order of number.
  std::vector<ColumnDefinition> columns;
};

struct CheckConstraint {
  Oid oid = 0;
  std::string name;
  StoredExpression condition;
  std::vector<AttributeNumber> columns;
  bool is_validated = true;  // false after NOT VALID
  std::optional<std::string> comment;
};

struct IndexKey {
  AttributeNumber column = 0;  // zero for an expression
  std::string expression;
  bool descending = false;
  bool nulls_first = false;
  std::string operator_class;  // as written, if it was. It has no effect.
  // Set if it is not the column's or expression's own. Only the catalogs heed it: an index holds
  // text in the order of its bytes.
  std::optional<Collation> collation;
};

enum class KeyConstraint : uint8_t { None, Unique, PrimaryKey };

// Its name, which is also that of its constraint, is unique among the schema's relations and
// indexes.
struct IndexDefinition {
  bool has_expressions() const;  // among its keys, or as its predicate
  // Whether its keys are columns, in which no two rows of the table are equal.
  bool is_unique_on_columns() const { return is_unique && is_valid && !has_expressions(); }

  Oid oid = 0;
  std::string name;
  std::vector<IndexKey> keys;
  bool is_unique = false;
  bool nulls_are_distinct = true;
  KeyConstraint constraint = KeyConstraint::None;
  Oid constraint_oid = 0;
  std::string method = "btree";
  std::vector<AttributeNumber> included;
  std::string predicate;  // SQL, or empty if the index covers all rows
  std::optional<std::string> comment;
  std::optional<std::string> constraint_comment;
  std::vector<Dependency> dependencies;  // of its expressions
  // In a partition: the index of the partitioned table that it is a part of, or zero.
  Oid parent_index = 0;
  // False in a partitioned table until each partition has a valid part. Nothing may rely on it.
  bool is_valid = true;
};

// The letters are those of pg_constraint.
struct ForeignKey {
  Oid oid = 0;
  std::string name;
  std::vector<AttributeNumber> columns;
  Oid referenced_table = 0;
  Oid referenced_index = 0;
  std::vector<AttributeNumber> referenced_columns;
  char on_update = 'a';
  char on_delete = 'a';
  char match = 's';
  bool is_deferrable = false;
  bool is_initially_deferred = false;
  // False after NOT VALID: older rows may lack a parent, though later changes are checked.
  bool is_validated = false;
  // Those that ON DELETE SET NULL or SET DEFAULT names. Empty for all of `columns`.
  std::vector<AttributeNumber> columns_set_on_delete;
  std::optional<std::string> comment;
  // In a partition: the key of the partitioned table that it repeats, or zero.
  Oid parent_key = 0;
};

// The letters are those of pg_policy, and are stored.
enum class PolicyCommand : char {
  All = '*',
  Select = 'r',
  Insert = 'a',
  Update = 'w',
  Delete = 'd'
};

// A row must pass one permissive policy and all the restrictive ones.
struct Policy {
  // Those of both conditions, which include the table's own columns.
  std::vector<Dependency> dependencies() const;

  Oid oid = 0;
  std::string name;
  PolicyCommand command = PolicyCommand::All;
  bool is_permissive = true;
  std::vector<Oid> roles;
  // For rows that exist, and for rows that are written. Both may have subqueries.
  std::optional<StoredExpression> using_condition;
  std::optional<StoredExpression> check_condition;
  std::optional<std::string> comment;
};

struct RowSecurity {
  bool is_enabled = false;
  bool is_forced = false;        // on the table's owner too
  std::vector<Policy> policies;  // in order of name
};

enum class OnCommit : uint8_t { PreserveRows, DeleteRows, Drop };

// The storage parameters time_column, partition_interval and retention, the last two as written.
struct TimeDeclaration {
  AttributeNumber column = 0;
  std::optional<std::string> partition_interval;
  std::optional<std::string> retention;

  friend bool operator==(const TimeDeclaration&, const TimeDeclaration&) = default;
};

// The letters are those of pg_partitioned_table, and are stored.
enum class PartitionStrategy : char { Hash = 'h', List = 'l', Range = 'r' };

struct PartitionKeyPart {
  AttributeNumber column = 0;  // zero for an expression
  std::string expression;
  Type type;
  Collation collation = Collation::Default;  // which stands for the database's
  bool has_collate_clause = false;
};

// From PARTITION BY: see partition_tree.h.
struct PartitionScheme {
  PartitionStrategy strategy = PartitionStrategy::Range;
  std::vector<PartitionKeyPart> key;
  std::vector<AttributeNumber> columns;  // those that the key reads
};

// Where a range starts or ends in one part of the key.
struct RangeLimit {
  // The numbers are stored.
  enum class Kind : int8_t { Min = -1, Finite = 0, Max = 1 };

  Kind kind = Kind::Finite;
  Value value;
};

// The keys that a partition takes. The values have the key's types.
struct PartitionBound {
  bool is_default() const { return values.empty() && lower.empty() && modulus == 0; }

  Oid table = 0;              // the partitioned one
  std::vector<Value> values;  // of a list, which may hold NULL
  // Of a range, which includes its lower end only.
  std::vector<RangeLimit> lower;
  std::vector<RangeLimit> upper;
  // Of a hash.
  uint32_t modulus = 0;
  uint32_t remainder = 0;
};

// What a view or a materialized view stands for. The relation's columns name its results.
struct DefiningQuery {
  std::string sql;  // schema-qualified, with `*` expanded
  std::vector<Dependency> dependencies;
};

// Of a materialized view WITH (incremental).
struct IncrementalOptions {
  // By name, those of its creator's settings that can change a result. The query runs with them.
  std::map<std::string, std::string> settings;
  std::optional<std::string> retention;  // of the view's own rows: an interval, as written
  // Set when a dump creates the view, and cleared by the REFRESH that ends the restore. Until then,
  // or this timestamptz, its tables may be only partly loaded, so their retention must wait.
  std::optional<int64_t> restoring_until;
};

struct Materialization : DefiningQuery {
  // False after WITH NO DATA, when reading it is an error. An incremental view is always populated.
  bool is_populated = true;
  std::optional<IncrementalOptions> incremental;
};

// A relation with stored rows: a table, or a materialized view.
struct TableDefinition : RelationDefinition {
  TableDefinition() : RelationDefinition(ObjectKind::Table) {}

  bool is_incremental_view() const { return materialized && materialized->incremental; }
  bool is_partitioned() const { return partition_scheme.has_value(); }
  const IndexDefinition* primary_key() const;
  const IndexDefinition* find_index(Oid index) const;

  // Names the rows in storage. A new one, as TRUNCATE gives, makes the table empty.
  Oid storage_id = 0;
  AttributeNumber next_column_number = 1;
  std::vector<CheckConstraint> checks;  // in order of name, which is the order of checking
  std::vector<IndexDefinition> indexes;
  std::vector<ForeignKey> foreign_keys;  // the oldest first
  // Changes to this table's rows are then held to no foreign key, be it child or parent.
  bool are_triggers_disabled = false;
  OnCommit on_commit = OnCommit::PreserveRows;
  RowSecurity row_security;
  // With one, the rows are stored by time rather than in written order.
  std::optional<TimeDeclaration> time;
  // With a scheme, the table's own storage stays empty. Neither goes with `time`.
  std::optional<PartitionScheme> partition_scheme;
  std::optional<PartitionBound> partition_of;
  // Present exactly if the kind is MaterializedView, which has no defaults or constraints.
  std::optional<Materialization> materialized;
  // If not zero, the incremental view whose history this table shows.
  Oid history_of = 0;
  // Its children or partitions in a dump, which the restore could only make into ordinary tables.
  // They may have been dropped since.
  std::vector<Oid> unlinked_children;
};

struct ViewDefinition : RelationDefinition, DefiningQuery {
  ViewDefinition() : RelationDefinition(ObjectKind::View) {}

  // The option, if it was given. It puts the barrier that other readers meet before the owner too.
  std::optional<bool> security_barrier;
  // Likewise. It makes the query use its reader's privileges and policies, and not its owner's.
  std::optional<bool> security_invoker;
};

// Null unless the object is a view or a materialized view.
const DefiningQuery* defining_query(const CatalogObject& object);
DefiningQuery* defining_query(CatalogObject& object);

using ObjectPtr = std::shared_ptr<const CatalogObject>;
using RelationPtr = std::shared_ptr<const RelationDefinition>;
using TablePtr = std::shared_ptr<const TableDefinition>;

// Null if the object is null or of another kind.
template <typename Definition, typename Object>
std::shared_ptr<const Definition> object_cast(const std::shared_ptr<const Object>& object) {
  return std::dynamic_pointer_cast<const Definition>(object);
}

}  // namespace asofdb
