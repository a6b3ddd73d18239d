#include <limits>
#include <map>

#include "functions/strings/quoting.h"
#include "server/ddl/statements.h"
#include "server/ddl/table_parts.h"

namespace asofdb {
namespace {

class SequenceOptions {
 public:
  explicit SequenceOptions(const NodeList& options) {
    for (const pg::Node& node : options) {
      if (!by_name_.emplace(node.def_elem().defname(), &node.def_elem()).second) {
        throw SqlError(SqlState::SyntaxError, "conflicting or redundant options")
            .at(node.def_elem().location());
      }
    }
  }

  const pg::DefElem* find(const std::string& name) const {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? nullptr : found->second;
  }
  // Nothing for an option that is absent, or has no value as in NO MAXVALUE.
  std::optional<int64_t> integer(const std::string& name) const {
    const pg::DefElem* option = find(name);
    return option && option->has_arg() ? std::optional(option_integer(*option)) : std::nullopt;
  }

 private:
  std::map<std::string, const pg::DefElem*> by_name_;
};

int64_t greatest_of(TypeId type) {
  return std::numeric_limits<int64_t>::max() >> (64 - 8 * Type(type).width());
}

int64_t least_of(TypeId type) {
  return -greatest_of(type) - 1;
}

template <typename... Args>
void require_valid(bool condition, fmt::format_string<Args...> format, Args&&... args) {
  if (condition) return;
  throw SqlError(SqlState::InvalidParameterValue, fmt::format(format, std::forward<Args>(args)...));
}

// Bounds that were those of the old type become those of the new.
void set_sequence_type(SequenceDefinition& sequence, Type type) {
  require_valid(type.is_integer(), "sequence type must be smallint, integer, or bigint");
  if (sequence.max == greatest_of(sequence.type)) sequence.max = greatest_of(type.id);
  if (sequence.min == least_of(sequence.type)) sequence.min = least_of(type.id);
  sequence.type = type.id;
}

void require_within_bounds(const SequenceDefinition& sequence, std::string_view word,
                           int64_t value) {
  require_valid(value >= sequence.min, "{} value ({}) cannot be less than MINVALUE ({})", word,
                value, sequence.min);
  require_valid(value <= sequence.max, "{} value ({}) cannot be greater than MAXVALUE ({})", word,
                value, sequence.max);
}

void apply_sequence_options(const Ddl& ddl, SequenceDefinition& sequence,
                            const SequenceOptions& options, bool is_new) {
  if (const pg::DefElem* type = options.find("as")) {
    set_sequence_type(sequence, resolve_type_name(type->arg().type_name(), ddl.names()).type);
  }
  sequence.increment = options.integer("increment").value_or(sequence.increment);
  require_valid(sequence.increment != 0, "INCREMENT must not be zero");
  const bool ascends = sequence.increment > 0;
  if (is_new || options.find("maxvalue")) {
    sequence.max = options.integer("maxvalue").value_or(ascends ? greatest_of(sequence.type) : -1);
  }
  if (is_new || options.find("minvalue")) {
    sequence.min = options.integer("minvalue").value_or(ascends ? 1 : least_of(sequence.type));
  }
  require_valid(
      sequence.max <= greatest_of(sequence.type) && sequence.min >= least_of(sequence.type),
      "MINVALUE ({}) or MAXVALUE ({}) is out of range for sequence data type {}", sequence.min,
      sequence.max, Type(sequence.type).sql_name());
  require_valid(sequence.min < sequence.max, "MINVALUE ({}) must be less than MAXVALUE ({})",
                sequence.min, sequence.max);
  if (is_new) sequence.start = ascends ? sequence.min : sequence.max;
  sequence.start = options.integer("start").value_or(sequence.start);
  require_within_bounds(sequence, "START", sequence.start);
  if (is_new || options.find("restart")) {
    sequence.first_value = options.integer("restart").value_or(sequence.start);
    require_within_bounds(sequence, "RESTART", sequence.first_value);
  }
  sequence.cache = options.integer("cache").value_or(sequence.cache);
  require_valid(sequence.cache > 0, "CACHE ({}) must be greater than zero", sequence.cache);
  if (const pg::DefElem* cycle = options.find("cycle")) sequence.cycles = option_truth(*cycle);
}

Task<void> apply_owned_by(Ddl& ddl, SequenceDefinition& sequence, const SequenceOptions& options) {
  const pg::DefElem* option = options.find("owned_by");
  if (!option) co_return;
  if (sequence.is_identity) throw unsupported("changing the ownership of an identity sequence");
  const NodeList& parts = option->arg().list().items();
  sequence.owned_by = {};
  if (parts.size() == 1 && string_of(parts[0]) == "none") co_return;
  const RelationPtr table = co_await ddl.lock_owned_relation(ddl.name_of(parts, parts.size() - 1));
  require_kind(*table, ObjectKind::Table);
  if (table->owner != sequence.owner || table->parent != sequence.parent) {
    throw SqlError(SqlState::ObjectNotInPrerequisiteState,
                   "sequence must have the same owner and schema as the table it is linked to");
  }
  const size_t position = column_position(*table, string_of(parts[parts.size() - 1]));
  sequence.owned_by = {table->oid, table->columns[position].number};
}

StoredExpression nextval_of(const Ddl& ddl, const SequenceDefinition& sequence) {
  const RelationName name = ddl.names().qualified_name(sequence);
  const std::string quoted = quote_identifier(name.schema) + "." + quote_identifier(name.name);
  return {fmt::format("nextval({}::regclass)", quote_literal(quoted)), {{sequence.oid}}};
}

}  // namespace

Task<void> create_sequence(Ddl& ddl, const pg::CreateSeqStmt& statement) {
  const Oid schema = co_await ddl.schema_for(statement.sequence());
  const std::string& name = statement.sequence().relname();
  if (!co_await ddl.claim_name(schema, name)) {
    ddl.fail_or_skip(statement.if_not_exists(), relation_exists(name));
    co_return;
  }
  const auto sequence = std::make_shared<SequenceDefinition>();
  ddl.place(*sequence, schema, name);
  sequence->storage_id = ddl.transaction().allocate_oid();
  const SequenceOptions options(statement.options());
  apply_sequence_options(ddl, *sequence, options, true);
  co_await apply_owned_by(ddl, *sequence, options);
  ddl.put(sequence);
}

Task<void> change_sequence(Ddl& ddl, Oid oid, const NodeList& option_list) {
  const auto sequence = ddl.copy_of<SequenceDefinition>(oid);
  const SequenceOptions options(option_list);
  apply_sequence_options(ddl, *sequence, options, false);
  if (options.find("restart")) {
    sequence->storage_id = ddl.transaction().allocate_oid();
  } else {
    require_within_bounds(*sequence, "RESTART", ddl.names().position(*sequence).last_value);
  }
  co_await apply_owned_by(ddl, *sequence, options);
  ddl.put(sequence);
}

Task<void> alter_sequence(Ddl& ddl, const pg::AlterSeqStmt& statement) {
  const RelationPtr relation =
      co_await ddl.lock_owned_relation(ddl.name_of(statement.sequence()), statement.missing_ok());
  if (!relation) co_return;
  require_kind(*relation, ObjectKind::Sequence);
  co_await change_sequence(ddl, relation->oid, statement.options());
}

void restart_sequence(Ddl& ddl, Oid oid) {
  const auto sequence = ddl.copy_of<SequenceDefinition>(oid);
  sequence->first_value = sequence->start;
  sequence->storage_id = ddl.transaction().allocate_oid();
  ddl.put(sequence);
}

Task<void> add_column_sequence(Ddl& ddl, Oid oid, std::string column_name, Identity identity,
                               const NodeList& option_list) {
  const auto table = ddl.copy_of<TableDefinition>(oid);
  ColumnDefinition& column = table->columns[column_position(*table, column_name)];
  require_valid(column.type.is_integer(),
                "identity column type must be smallint, integer, or bigint");
  const SequenceOptions options(option_list);
  if (options.find("as")) throw SqlError(SqlState::SyntaxError, "conflicting or redundant options");
  std::string name =
      choose_name(table->name, column_name, "seq", [&](const std::string& candidate) {
        return ddl.catalog().is_name_taken(table->parent, candidate);
      });
  if (const pg::DefElem* given = options.find("sequence_name")) {
    const NodeList& parts = given->arg().list().items();
    name = string_of(parts[parts.size() - 1]);
    if (parts.size() > 1) {
      const auto schema =
          ddl.catalog().find_schema(ddl.database(), string_of(parts[parts.size() - 2]));
      if (!schema || schema->oid != table->parent) {
        throw unsupported("an identity's sequence outside its table's schema");
      }
    }
  }
  co_await ddl.claim_free_name(table->parent, name);

  const auto sequence = std::make_shared<SequenceDefinition>();
  ddl.place(*sequence, table->parent, name);
  change_owner(*sequence, table->owner);
  sequence->storage_id = ddl.transaction().allocate_oid();
  sequence->type = column.type.id;
  sequence->owned_by = {oid, column.number};
  sequence->is_identity = identity != Identity::None;
  apply_sequence_options(ddl, *sequence, options, true);
  ddl.put(sequence);

  column.identity = identity;
  column.default_value = nextval_of(ddl, *sequence);
  column.default_oid = ddl.transaction().allocate_oid();
  ddl.put(table);
}

}  // namespace asofdb
