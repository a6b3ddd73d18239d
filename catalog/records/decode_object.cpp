#include "catalog/records/microsecond_sql.h"
#include "catalog/records/object_codec.h"
#include "catalog/records/objects.pb.h"
#include "catalog/schema/routine_definition.h"
#include "catalog/schema/type_definition.h"
#include "catalog/schema/virtual_table.h"
#include "storage/part/value_codec.h"
#include "storage/records/records.pb.h"
#include "storage/records/type_codec.h"

namespace asofdb {
namespace {

// The enumerations are stored as their numbers.
static_assert(static_cast<int>(Identity::Always) == stored::Attribute::ALWAYS &&
              static_cast<int>(Identity::ByDefault) == stored::Attribute::BY_DEFAULT);
static_assert(static_cast<int>(KeyConstraint::Unique) == stored::Index::UNIQUE &&
              static_cast<int>(KeyConstraint::PrimaryKey) == stored::Index::PRIMARY_KEY);

static_assert(static_cast<int>(Volatility::Stable) == stored::Routine::STABLE &&
              static_cast<int>(Volatility::Volatile) == stored::Routine::VOLATILE);

SqlError malformed_object() {
  return {SqlState::DataCorrupted, "a catalog record is malformed"};
}

template <typename Message>
std::optional<std::string> comment_of(const Message& source) {
  return source.has_comment() ? std::optional(source.comment()) : std::nullopt;
}

std::vector<AttributeNumber> decode_numbers(
    const google::protobuf::RepeatedField<int32_t>& source) {
  return {source.begin(), source.end()};
}

std::vector<AclEntry> decode_acl(const stored::Acl& source) {
  std::vector<AclEntry> acl;
  for (const stored::AclEntry& entry : source.entries()) {
    acl.push_back({entry.grantee(), entry.grantor(), entry.privileges(), entry.grant_options()});
  }
  return acl;
}

std::vector<DefaultAcl> decode_default_acls(
    const google::protobuf::RepeatedPtrField<stored::DefaultAcl>& source) {
  std::vector<DefaultAcl> acls;
  for (const stored::DefaultAcl& acl : source) {
    const ObjectKind kind = acl.kind() == stored::DefaultAcl::SEQUENCE  ? ObjectKind::Sequence
                            : acl.kind() == stored::DefaultAcl::SCHEMA  ? ObjectKind::Schema
                            : acl.kind() == stored::DefaultAcl::TYPE    ? ObjectKind::Type
                            : acl.kind() == stored::DefaultAcl::ROUTINE ? ObjectKind::Routine
                                                                        : ObjectKind::Table;
    acls.push_back({acl.creator(), kind, decode_acl(acl.acl())});
  }
  return acls;
}

Dependency decode_dependency(const stored::Dependency& source) {
  return {source.object(), static_cast<AttributeNumber>(source.column())};
}

StoredExpression decode_expression(const stored::Expression& source) {
  StoredExpression expression{source.sql()};
  for (const stored::Dependency& used : source.dependencies()) {
    expression.dependencies.push_back(decode_dependency(used));
  }
  return expression;
}

std::shared_ptr<CatalogObject> decode_role(const stored::Role& source) {
  auto role = std::make_shared<RoleDefinition>();
  role->is_superuser = source.is_superuser();
  role->inherits = source.inherits();
  role->can_create_roles = source.can_create_roles();
  role->can_create_databases = source.can_create_databases();
  role->can_login = source.can_login();
  role->can_replicate = source.can_replicate();
  role->bypasses_row_security = source.bypasses_row_security();
  role->connection_limit = source.connection_limit();
  role->password_verifier = source.password_verifier();
  if (source.has_valid_until()) role->valid_until = source.valid_until();
  for (const stored::Role::Membership& membership : source.member_of()) {
    role->member_of.push_back(
        {membership.role(), membership.grantor(), membership.with_admin_option()});
  }
  for (const auto& [name, value] : source.settings()) role->settings[name] = value;
  for (const auto& [database, settings] : source.database_settings()) {
    role->database_settings[database].insert(settings.values().begin(), settings.values().end());
  }
  return role;
}

std::string decode_locale(std::string_view name) {
  const std::optional<Locale> locale = find_locale(name.empty() ? c_locale : name);
  if (!locale) throw malformed_object();
  return locale->name;
}

Collation decode_collation(std::string_view name) {
  const std::optional<Collation> collation =
      name.empty() ? Collation::Default : find_collation(name);
  if (!collation) throw malformed_object();
  return *collation;
}

std::shared_ptr<CatalogObject> decode_database(const stored::Database& source) {
  auto database = std::make_shared<DatabaseDefinition>();
  database->lc_collate = decode_locale(source.lc_collate());
  database->lc_ctype = decode_locale(source.lc_ctype());
  if (source.has_icu_locale()) database->icu_locale = source.icu_locale();
  database->allows_connections = source.allows_connections();
  database->is_template = source.is_template();
  database->connection_limit = source.connection_limit();
  for (const auto& [name, value] : source.settings()) database->settings[name] = value;
  database->default_acls = decode_default_acls(source.default_acls());
  return database;
}

std::shared_ptr<CatalogObject> decode_schema(const stored::Schema& source) {
  auto schema = std::make_shared<SchemaDefinition>();
  schema->default_acls = decode_default_acls(source.default_acls());
  return schema;
}

std::shared_ptr<CatalogObject> decode_extension(const stored::Extension& source) {
  auto extension = std::make_shared<ExtensionDefinition>();
  extension->schema = source.schema();
  return extension;
}

Type parse_stored_type(const std::string& serialized) {
  stored::Type type;
  if (!type.ParseFromString(serialized)) throw malformed_object();
  return decode_type(type);
}

ColumnDefinition decode_attribute(const stored::Attribute& source) {
  ColumnDefinition column{source.name(), parse_stored_type(source.type()),
                          static_cast<AttributeNumber>(source.number()), source.not_null()};
  if (source.has_default_value()) column.default_value = decode_expression(source.default_value());
  column.default_oid = source.default_oid();
  column.domain = {source.domain(), source.is_domain_array()};
  column.is_generated = source.is_generated();
  column.identity = static_cast<Identity>(source.identity());
  if (source.has_missing_value()) {
    column.missing_value = decode_value(source.missing_value(), column.type);
  }
  column.comment = comment_of(source);
  column.acl = decode_acl(source.acl());
  column.collation = decode_collation(source.collation());
  return column;
}

IndexDefinition decode_index(const stored::Index& source) {
  IndexDefinition index{.oid = source.oid(),
                        .name = source.name(),
                        .is_unique = source.is_unique(),
                        .nulls_are_distinct = source.nulls_are_distinct(),
                        .constraint = static_cast<KeyConstraint>(source.constraint()),
                        .constraint_oid = source.constraint_oid(),
                        .method = source.method(),
                        .included = decode_numbers(source.included()),
                        .predicate = source.predicate(),
                        .comment = comment_of(source)};
  for (const stored::Index::Key& key : source.keys()) {
    index.keys.push_back({static_cast<AttributeNumber>(key.column()), key.expression(),
                          key.descending(), key.nulls_first(), key.operator_class()});
    if (key.has_collation()) index.keys.back().collation = decode_collation(key.collation());
  }
  if (source.has_constraint_comment()) index.constraint_comment = source.constraint_comment();
  index.parent_index = source.parent_index();
  index.is_valid = !source.is_invalid();
  for (const auto& used : source.dependencies())
    index.dependencies.push_back(decode_dependency(used));
  return index;
}

ForeignKey decode_foreign_key(const stored::ForeignKey& source) {
  return {.oid = source.oid(),
          .name = source.name(),
          .columns = decode_numbers(source.columns()),
          .referenced_table = source.referenced_table(),
          .referenced_index = source.referenced_index(),
          .referenced_columns = decode_numbers(source.referenced_columns()),
          .on_update = static_cast<char>(source.on_update()),
          .on_delete = static_cast<char>(source.on_delete()),
          .match = static_cast<char>(source.match()),
          .is_deferrable = source.is_deferrable(),
          .is_initially_deferred = source.is_initially_deferred(),
          .is_validated = source.is_validated(),
          .columns_set_on_delete = decode_numbers(source.columns_set_on_delete()),
          .comment = comment_of(source),
          .parent_key = source.parent_key()};
}

Policy decode_policy(const stored::Policy& source) {
  Policy policy{.oid = source.oid(),
                .name = source.name(),
                .command = static_cast<PolicyCommand>(source.command()),
                .is_permissive = source.is_permissive(),
                .roles = {source.roles().begin(), source.roles().end()},
                .comment = comment_of(source)};
  if (source.has_using_condition()) {
    policy.using_condition = decode_expression(source.using_condition());
  }
  if (source.has_check_condition()) {
    policy.check_condition = decode_expression(source.check_condition());
  }
  return policy;
}

TimeDeclaration decode_time_declaration(const stored::TimeDeclaration& source) {
  TimeDeclaration time{static_cast<AttributeNumber>(source.column())};
  if (source.has_partition_interval()) time.partition_interval = source.partition_interval();
  if (source.has_retention()) time.retention = source.retention();
  return time;
}

PartitionScheme decode_partition_scheme(const stored::PartitionScheme& source) {
  PartitionScheme scheme{.strategy = static_cast<PartitionStrategy>(source.strategy()),
                         .columns = decode_numbers(source.columns())};
  for (const stored::PartitionScheme::KeyPart& part : source.key()) {
    scheme.key.push_back({static_cast<AttributeNumber>(part.column()), part.expression(),
                          parse_stored_type(part.type()), decode_collation(part.collation()),
                          part.has_collate_clause()});
  }
  if (scheme.key.empty()) throw malformed_object();
  return scheme;
}

RangeLimit decode_bound_datum(const stored::PartitionBound::Datum& source) {
  if (source.kind() != 0)
    return {source.kind() < 0 ? RangeLimit::Kind::Min : RangeLimit::Kind::Max};
  const Type type = parse_stored_type(source.type());
  return {.value = source.has_value() ? decode_value(source.value(), type) : Value::null(type)};
}

PartitionBound decode_partition_bound(const stored::PartitionBound& source) {
  PartitionBound bound{
      .table = source.table(), .modulus = source.modulus(), .remainder = source.remainder()};
  for (const auto& datum : source.values()) bound.values.push_back(decode_bound_datum(datum).value);
  for (const auto& datum : source.lower()) bound.lower.push_back(decode_bound_datum(datum));
  for (const auto& datum : source.upper()) bound.upper.push_back(decode_bound_datum(datum));
  return bound;
}

Materialization decode_materialization(const stored::Materialization& source) {
  StoredExpression query = decode_expression(source.query());
  Materialization view{{std::move(query.sql), std::move(query.dependencies)},
                       source.is_populated()};
  if (!source.has_incremental()) return view;
  const stored::Materialization::Incremental& given = source.incremental();
  IncrementalOptions& options = view.incremental.emplace();
  options.settings.insert(given.settings().begin(), given.settings().end());
  if (given.has_retention()) options.retention = given.retention();
  if (given.has_restoring_until()) options.restoring_until = given.restoring_until();
  return view;
}

CheckConstraint decode_check(const stored::Check& source) {
  return {source.oid(),
          source.name(),
          decode_expression(source.condition()),
          decode_numbers(source.columns()),
          source.is_validated(),
          comment_of(source)};
}

std::shared_ptr<CatalogObject> decode_domain(const stored::Domain& source) {
  auto domain = std::make_shared<TypeDefinition>();
  domain->value = decode_attribute(source.value());
  for (const auto& check : source.checks()) domain->checks.push_back(decode_check(check));
  return domain;
}

std::shared_ptr<CatalogObject> decode_enumeration(const stored::Enumeration& source) {
  std::vector<EnumLabel> labels;
  for (const stored::Enumeration::Label& label : source.labels()) {
    labels.push_back({label.text(), label.key(), label.oid(), label.sort_order()});
  }
  auto type = std::make_shared<TypeDefinition>();
  type->labels.emplace(std::move(labels));
  return type;
}

std::shared_ptr<CatalogObject> decode_table_definition(const stored::Table& source) {
  auto table = std::make_shared<TableDefinition>();
  for (const auto& column : source.columns()) table->columns.push_back(decode_attribute(column));
  table->storage_id = source.storage_id();
  if (source.has_partition_scheme()) {
    table->partition_scheme = decode_partition_scheme(source.partition_scheme());
  }
  if (source.has_partition_of())
    table->partition_of = decode_partition_bound(source.partition_of());
  table->next_column_number = static_cast<AttributeNumber>(source.next_column_number());
  for (const auto& check : source.checks()) table->checks.push_back(decode_check(check));
  for (const auto& index : source.indexes()) table->indexes.push_back(decode_index(index));
  for (const auto& key : source.foreign_keys())
    table->foreign_keys.push_back(decode_foreign_key(key));
  table->are_triggers_disabled = source.are_triggers_disabled();
  table->row_security = {source.has_row_security(), source.forces_row_security()};
  for (const stored::Policy& policy : source.policies()) {
    table->row_security.policies.push_back(decode_policy(policy));
  }
  table->on_commit = static_cast<OnCommit>(source.on_commit());
  if (source.has_time()) table->time = decode_time_declaration(source.time());
  table->history_of = source.history_of();
  table->unlinked_children.assign(source.unlinked_children().begin(),
                                  source.unlinked_children().end());
  if (source.has_materialized()) {
    table->kind = ObjectKind::MaterializedView;
    table->materialized = decode_materialization(source.materialized());
  }
  return table;
}

std::shared_ptr<CatalogObject> decode_view(const stored::View& source) {
  auto view = std::make_shared<ViewDefinition>();
  for (const auto& column : source.columns()) view->columns.push_back(decode_attribute(column));
  StoredExpression query = decode_expression(source.query());
  view->sql = std::move(query.sql);
  view->dependencies = std::move(query.dependencies);
  if (source.has_security_barrier()) view->security_barrier = source.security_barrier();
  if (source.has_security_invoker()) view->security_invoker = source.security_invoker();
  return view;
}

std::shared_ptr<CatalogObject> decode_routine(const stored::Routine& source) {
  if (!stored::Routine::Volatility_IsValid(source.volatility())) throw malformed_object();
  auto routine = std::make_shared<RoutineDefinition>();
  routine->is_procedure = source.is_procedure();
  for (const stored::Routine::Parameter& parameter : source.parameters()) {
    routine->parameters.push_back({parameter.name(),
                                   static_cast<ParameterMode>(parameter.mode()),
                                   {parameter.type().oid(), parameter.type().relation()}});
    if (!parameter.has_default_value()) continue;
    routine->parameters.back().default_value = decode_expression(parameter.default_value());
  }
  routine->result = {source.result().oid(), source.result().relation()};
  routine->returns_set = source.returns_set();
  for (const stored::Dependency& used : source.type_dependencies()) {
    routine->type_dependencies.push_back(decode_dependency(used));
  }
  routine->form = static_cast<BodyForm>(source.form());
  routine->body = decode_expression(source.body());
  routine->volatility = static_cast<Volatility>(source.volatility());
  routine->is_strict = source.is_strict();
  routine->is_security_definer = source.is_security_definer();
  if (!source.search_path().empty()) {
    routine->search_path.emplace(source.search_path().begin(), source.search_path().end());
  }
  routine->settings.assign(source.settings().begin(), source.settings().end());
  routine->is_leakproof = source.is_leakproof();
  routine->parallel = static_cast<char>(source.parallel());
  routine->cost = source.cost();
  routine->rows = source.rows();
  return routine;
}

std::shared_ptr<CatalogObject> decode_sequence(const stored::Sequence& source) {
  const std::optional<Type> type = Type::from_oid(source.type_oid());
  if (!type) throw malformed_object();
  auto sequence = std::make_shared<SequenceDefinition>();
  sequence->type = type->id;
  sequence->start = source.start();
  sequence->increment = source.increment();
  sequence->min = source.min();
  sequence->max = source.max();
  sequence->cache = source.cache();
  sequence->cycles = source.cycles();
  sequence->storage_id = source.storage_id();
  sequence->first_value = source.first_value();
  sequence->owned_by = decode_dependency(source.owned_by());
  sequence->is_identity = source.is_identity();
  return sequence;
}

// Limits time precisions in the stored SQL of a format 1 object to six digits, as that release read
// them. Column types need no change, since format 1 stored no more than six digits for them.
void keep_microseconds(stored::Object& object) {
  if (object.has_view())
    limit_to_microseconds(*object.mutable_view()->mutable_query()->mutable_sql());
  if (!object.has_table()) return;
  stored::Table& table = *object.mutable_table();
  for (stored::Attribute& column : *table.mutable_columns()) {
    if (!column.has_default_value()) continue;
    limit_to_microseconds(*column.mutable_default_value()->mutable_sql());
  }
  for (stored::Check& check : *table.mutable_checks()) {
    limit_to_microseconds(*check.mutable_condition()->mutable_sql());
  }
  for (stored::Index& index : *table.mutable_indexes()) {
    limit_to_microseconds(*index.mutable_predicate());
    for (auto& key : *index.mutable_keys()) limit_to_microseconds(*key.mutable_expression());
  }
}

std::shared_ptr<CatalogObject> decode_kind(const stored::Object& source) {
  switch (source.kind_case()) {
    case stored::Object::kRole: return decode_role(source.role());
    case stored::Object::kDatabase: return decode_database(source.database());
    case stored::Object::kSchema: return decode_schema(source.schema());
    case stored::Object::kTable: return decode_table_definition(source.table());
    case stored::Object::kView: return decode_view(source.view());
    case stored::Object::kSequence: return decode_sequence(source.sequence());
    case stored::Object::kEnumeration: return decode_enumeration(source.enumeration());
    case stored::Object::kDomain: return decode_domain(source.domain());
    case stored::Object::kRoutine: return decode_routine(source.routine());
    case stored::Object::kExtension: return decode_extension(source.extension());
    case stored::Object::KIND_NOT_SET: break;
  }
  throw malformed_object();
}

}  // namespace

ObjectPtr decode_object(const RecordChange& record) {
  stored::Object source;
  if (!source.ParseFromString(*record.contents)) throw malformed_object();
  if (!source.knows_nanoseconds()) keep_microseconds(source);
  std::shared_ptr<CatalogObject> object = decode_kind(source);
  object->oid = record.key;
  object->parent = source.parent();
  object->name = source.name();
  object->owner = source.owner();
  if (source.has_acl()) object->acl = decode_acl(source.acl());
  object->comment = comment_of(source);
  object->is_temporary = record.is_temporary;
  return object;
}

}  // namespace asofdb
