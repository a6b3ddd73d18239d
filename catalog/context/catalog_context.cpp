#include "catalog/context/catalog_context.h"

#include <algorithm>

#include "catalog/access/privileges.h"
#include "catalog/records/catalog_metadata.h"
#include "storage/part/stored_part.h"
#include "storage/store/store.h"

namespace asofdb {
namespace {

// Sequences are outside snapshots: unless the transaction has changed it, the definition that
// counts is the last committed. Null if that was a DROP.
std::shared_ptr<const SequenceDefinition> definition_in_force(
    std::shared_ptr<const SequenceDefinition> seen, const StoreState& snapshot,
    const SequenceAccess& sequences) {
  const bool is_own = catalog_of(snapshot)->find(seen->oid) != seen;
  return is_own ? std::move(seen) : sequences.latest_definition(seen->oid);
}

void report_block(const Segment& block, const TableDefinition& table,
                  std::vector<BlockColumnReport>& reports) {
  const Part& part = *block.part();
  for (size_t column = 0; column < table.columns.size(); ++column) {
    const auto position = find_column(*part.columns(), table.columns[column].number);
    if (!position) continue;
    const ColumnExtent& extent = *block.extent(*position);
    reports.push_back({part.id() * max_part_blocks + block.block(), part.id(), block.row_count(),
                       block.deleted().count(), column, encoding_name(extent.encoding),
                       extent.size});
  }
}

}  // namespace

struct CatalogContext::Stored : StoreState {
  const Store& store;
};

std::shared_ptr<const CatalogContext::Stored> CatalogContext::without_rows(
    const StoreState& snapshot, const Store& store) {
  return std::make_shared<Stored>(
      StoreState{.counters = snapshot.counters, .metadata = snapshot.metadata}, store);
}

CatalogContext::CatalogContext(std::shared_ptr<const Catalog> catalog, NameScope scope,
                               std::shared_ptr<const Stored> stored,
                               std::shared_ptr<SequenceAccess> sequences, bool is_read_only)
    : catalog_(std::move(catalog)),
      scope_(std::move(scope)),
      stored_(std::move(stored)),
      sequences_(std::move(sequences)),
      is_read_only_(is_read_only) {}

CatalogContext CatalogContext::with_scope(NameScope scope) const {
  return {catalog_, std::move(scope), stored_, sequences_, is_read_only_};
}

std::shared_ptr<const SchemaDefinition> CatalogContext::find_schema(std::string_view name) const {
  if (name == "pg_temp") return catalog_->find<SchemaDefinition>(scope_.temporary_schema);
  return catalog_->find_schema(scope_.database, name);
}

std::vector<Oid> CatalogContext::search_schemas(bool with_implicit) const {
  std::vector<Oid> schemas;
  const auto lacks = [&](Oid schema) { return std::ranges::count(schemas, schema) == 0; };
  for (const std::string& name : scope_.search_path) {
    const ObjectPtr role = name == "$user" ? catalog_->find(scope_.role) : nullptr;
    const auto schema = find_schema(role ? role->name : name);
    if (!schema || !has_privilege(*catalog_, scope_.role, *schema, Privilege::Usage)) continue;
    if (lacks(schema->oid)) schemas.push_back(schema->oid);
  }
  if (!with_implicit) return schemas;
  for (const Oid implicit : {pg_catalog_oid, scope_.temporary_schema}) {
    if (lacks(implicit) && catalog_->find(implicit)) schemas.insert(schemas.begin(), implicit);
  }
  return schemas;
}

std::vector<Oid> CatalogContext::schemas_for(const RelationName& name) const {
  if (name.schema.empty()) return search_schemas(true);
  const auto schema = find_schema(name.schema);
  return schema ? std::vector{schema->oid} : std::vector<Oid>();
}

RelationPtr CatalogContext::find_relation(const RelationName& name) const {
  // timescaledb_information.x is stored as pg_catalog.timescaledb_x. A real schema of that name
  // would be listed and dumped along with the user's.
  if (name.schema == "timescaledb_information" && !find_schema(name.schema)) {
    return catalog_->find_relation(pg_catalog_oid, "timescaledb_" + name.name);
  }
  for (const Oid schema : schemas_for(name)) {
    RelationPtr found = catalog_->find_relation(schema, name.name);
    if (!found) continue;
    if (found->is_temporary && schema != scope_.temporary_schema) {
      throw SqlError(SqlState::FeatureNotSupported,
                     "cannot access temporary tables of other sessions");
    }
    return found;
  }
  return nullptr;
}

RelationPtr CatalogContext::relation(const RelationName& name) const {
  if (RelationPtr found = find_relation(name)) return found;
  if (find_index(name)) throw SqlError(SqlState::WrongObjectType, "\"{}\" is an index", name.name);
  throw SqlError(SqlState::UndefinedTable, "relation \"{}\" does not exist", name.to_string());
}

std::optional<FoundIndex> CatalogContext::find_index(const RelationName& name) const {
  for (const Oid schema : schemas_for(name)) {
    if (auto found = catalog_->find_index(schema, name.name)) return found;
  }
  return std::nullopt;
}

RelationName CatalogContext::qualified_name(const CatalogObject& object) const {
  if (object.parent == scope_.temporary_schema) return {"pg_temp", object.name};
  return {catalog_->find(object.parent)->name, object.name};
}

std::shared_ptr<const TableVersion> CatalogContext::committed_rows(
    const TableDefinition& table) const {
  return stored_->store.state()->share_table(table.storage_id);
}

TableSize CatalogContext::table_size(const TableDefinition& table) const {
  TableSize size;
  const auto version = committed_rows(table);
  if (!version) return size;
  size.live_rows = version->live_rows();
  size.next_row_id = version->next_row_id();
  size.deleted_rows = version->total(&RunTotals::rows) - size.live_rows;
  size.bytes = version->total(&RunTotals::file_bytes) + version->total(&RunTotals::unsealed_bytes);
  return size;
}

uint64_t CatalogContext::index_bytes(const TableDefinition& table, Oid index) const {
  const auto version = committed_rows(table);
  uint64_t bytes = 0;
  if (!version) return bytes;
  for (const auto& [id, entry] : version->parts()) {
    if (!entry.part->stored()) continue;
    for (const IndexFilePtr& file : entry.part->stored()->file()->indexes().all()) {
      if (index == 0 || file->name().index == index) bytes += file->stored_bytes();
    }
  }
  return bytes;
}

std::vector<BlockColumnReport> CatalogContext::block_columns(const TableDefinition& table) const {
  std::vector<BlockColumnReport> reports;
  const auto version = stored_->store.state()->share_table(table.storage_id);
  for (size_t run = 0; version && run < run_count; ++run) {
    for (const auto& [key, part] : version->tree(static_cast<Run>(run))) {
      if (!part->stored()) continue;
      const FooterPtr footer = part->stored()->read_footer();
      for (uint32_t block = 0; block < footer->size(); ++block) {
        report_block({*version->parts().find(part->id()), footer, block, part->columns()}, table,
                     reports);
      }
    }
  }
  return reports;
}

std::shared_ptr<const SequenceDefinition> CatalogContext::find_sequence(Oid oid) const {
  const ObjectPtr object = is_in_other_database(*this, oid) ? nullptr : catalog_->find(oid);
  if (auto seen = object_cast<SequenceDefinition>(object)) {
    auto sequence = definition_in_force(std::move(seen), *stored_, *sequences_);
    if (sequence) return sequence;
  } else if (object) {
    throw SqlError(SqlState::WrongObjectType, "\"{}\" is not a sequence", object->name);
  }
  throw SqlError(SqlState::UndefinedTable, "relation with OID {} does not exist", oid);
}

void CatalogContext::require_writable(const SequenceDefinition& sequence,
                                      std::string_view function) const {
  if (is_read_only_ && !sequence.is_temporary) {
    throw SqlError(SqlState::ReadOnlySqlTransaction,
                   "cannot execute {}() in a read-only transaction", function);
  }
}

int64_t CatalogContext::nextval(Oid sequence) const {
  const auto definition = find_sequence(sequence);
  require_writable(*definition, "nextval");
  return sequences_->next(*definition);
}

int64_t CatalogContext::currval(Oid sequence) const {
  const auto definition = find_sequence(sequence);
  if (const auto value = sequences_->last_value_of(sequence)) return *value;
  throw SqlError(SqlState::ObjectNotInPrerequisiteState,
                 "currval of sequence \"{}\" is not yet defined in this session", definition->name);
}

int64_t CatalogContext::lastval() const {
  const ObjectPtr sequence = catalog_->find(sequences_->last_sequence());
  if (!sequence) {
    throw SqlError(SqlState::ObjectNotInPrerequisiteState,
                   "lastval is not yet defined in this session");
  }
  if (!has_privilege(*catalog_, role(), *sequence, Privilege::Usage)) {
    require_privilege(*catalog_, role(), *sequence, Privilege::Select);
  }
  return currval(sequence->oid);
}

void CatalogContext::setval(Oid sequence, SequencePosition position) const {
  const auto definition = find_sequence(sequence);
  require_writable(*definition, "setval");
  sequences_->set(*definition, position);
}

SequencePosition CatalogContext::position(const SequenceDefinition& sequence) const {
  const auto seen = catalog_->find<SequenceDefinition>(sequence.oid);
  if (!seen) return sequences_->position(sequence);
  if (const auto current = definition_in_force(seen, *stored_, *sequences_)) {
    return sequences_->position(*current);
  }
  const Counter& last = *stored_->counters.find(seen->storage_id);
  return {last.value, last.is_called};
}

bool is_in_other_database(const CatalogContext& context, Oid oid) {
  const std::optional<FoundIndex> index = context.catalog().find_index(oid);
  ObjectPtr object = index ? index->table : context.catalog().find(oid);
  if (object && (object->as<RelationDefinition>() || object->kind == ObjectKind::Routine ||
                 object->kind == ObjectKind::Type)) {
    object = context.catalog().find(object->parent);
  }
  return object && object->parent != 0 && object->parent != context.database();
}

std::vector<Batch> SequenceDefinition::rows(const FunctionContext& context) const {
  const SequencePosition position = context.catalog->position(*this);
  return {
      {{Vector::constant(Value::int8(position.last_value), 1), Vector::constant(Value::int8(0), 1),
        Vector::constant(Value::boolean(position.is_called), 1)},
       1}};
}

}  // namespace asofdb
