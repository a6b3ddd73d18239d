#include <algorithm>

#include "catalog/schema/error_subjects.h"
#include "server/ddl/restoring.h"
#include "server/ddl/storage_hints.h"
#include "server/ddl/table_parts.h"
#include "server/ddl/type_statements.h"

namespace asofdb {
namespace {

std::optional<TypeId> serial_type(const pg::TypeName& type) {
  if (type.names_size() != 1) return std::nullopt;
  const std::string& name = string_of(type.names(0));
  if (name == "smallserial" || name == "serial2") return TypeId::Int2;
  if (name == "serial" || name == "serial4") return TypeId::Int4;
  if (name == "bigserial" || name == "serial8") return TypeId::Int8;
  return std::nullopt;
}

// What the constraints in a column's definition say of the column itself.
struct ColumnTraits {
  std::optional<bool> not_null;
  const pg::Node* default_value = nullptr;
  const pg::Constraint* identity = nullptr;
  const pg::Node* generation = nullptr;
  bool is_serial = false;
  std::vector<WrittenConstraint> others;
};

class ColumnTraitsReader {
 public:
  ColumnTraitsReader(const pg::ColumnDef& column, const std::string& table)
      : column_(column), table_(table) {}

  ColumnTraits read() {
    traits_.is_serial = serial_type(column_.type_name()).has_value();
    for (const pg::Node& node : column_.constraints()) add(node.constraint());
    if (traits_.is_serial || traits_.identity) set_not_null(true);
    const int sources =
        traits_.is_serial + !!traits_.identity + !!traits_.default_value + !!traits_.generation;
    if (sources > 1) throw conflict("multiple default values specified");
    return std::move(traits_);
  }

 private:
  SqlError conflict(std::string_view what) const {
    return SqlError(SqlState::SyntaxError, "{} for column \"{}\" of table \"{}\"", what,
                    column_.colname(), table_)
        .at(column_.location());
  }

  void set_not_null(bool not_null) {
    if (traits_.not_null == !not_null) throw conflict("conflicting NULL/NOT NULL declarations");
    traits_.not_null = not_null;
  }

  WrittenConstraint& last_key(const pg::Constraint& attribute) {
    if (traits_.others.empty() || traits_.others.back().tree->contype() == pg::CONSTR_CHECK) {
      throw SqlError(SqlState::SyntaxError, "misplaced DEFERRABLE or INITIALLY clause")
          .at(attribute.location());
    }
    return traits_.others.back();
  }

  void add(const pg::Constraint& constraint) {
    switch (constraint.contype()) {
      case pg::CONSTR_NULL: set_not_null(false); break;
      case pg::CONSTR_NOTNULL: set_not_null(true); break;
      case pg::CONSTR_DEFAULT:
        if (traits_.default_value) throw conflict("multiple default values specified");
        traits_.default_value = &constraint.raw_expr();
        break;
      case pg::CONSTR_IDENTITY:
        if (traits_.identity) throw conflict("multiple identity specifications");
        traits_.identity = &constraint;
        break;
      case pg::CONSTR_GENERATED:
        if (traits_.generation) throw conflict("multiple generation clauses specified");
        traits_.generation = &constraint.raw_expr();
        break;
      case pg::CONSTR_ATTR_DEFERRED:
        last_key(constraint).is_initially_deferred = true;
        [[fallthrough]];
      case pg::CONSTR_ATTR_DEFERRABLE: last_key(constraint).is_deferrable = true; break;
      case pg::CONSTR_ATTR_NOT_DEFERRABLE:
      case pg::CONSTR_ATTR_IMMEDIATE: last_key(constraint); break;
      default: traits_.others.push_back({&constraint, column_.colname()});
    }
  }

  const pg::ColumnDef& column_;
  const std::string& table_;
  ColumnTraits traits_;
};

}  // namespace

DeclaredType column_type(const Ddl& ddl, const pg::ColumnDef& column) {
  const pg::TypeName& name = column.type_name();
  if (name.setof()) {
    throw SqlError(SqlState::InvalidTableDefinition, "column \"{}\" cannot be declared SETOF",
                   column.colname());
  }
  check_compression_method(column.compression());
  const std::optional<TypeId> serial = serial_type(name);
  if (serial && !name.array_bounds().empty()) throw unsupported("an array of serial");
  if (serial) return {*serial};
  const DeclaredType type = resolve_type_name(name, ddl.names());
  require_type_usage(ddl, type);
  return type;
}

Collation declared_collation(const Ddl& ddl, const pg::ColumnDef& column, DeclaredType type) {
  if (column.has_coll_clause()) return resolve_collation(column.coll_clause(), type.type);
  const TypePtr domain = ddl.catalog().find<TypeDefinition>(type.domain.oid);
  return domain ? domain->value.collation : Collation::Default;
}

void append_column(TableDefinition& table, std::string name, DeclaredType declared,
                   Collation collation) {
  const Type type = declared.type;
  if (table.find_column(name)) {
    throw SqlError(SqlState::DuplicateColumn, "column \"{}\" specified more than once", name);
  }
  if (type.id == TypeId::Unknown || type.id == TypeId::Record || type.id == TypeId::Void) {
    throw SqlError(SqlState::InvalidTableDefinition, "column \"{}\" has pseudo-type {}", name,
                   type.sql_name());
  }
  if (std::cmp_greater(table.next_column_number, max_table_columns)) {
    throw SqlError(SqlState::TooManyColumns, "tables can have at most {} columns",
                   max_table_columns);
  }
  table.columns.push_back({std::move(name), type, table.next_column_number++});
  table.columns.back().collation = collation;
  table.columns.back().domain = declared.domain;
}

Task<ColumnConstraints> add_column(Ddl& ddl, Oid oid, const pg::ColumnDef& column) {
  co_await keep_named_type(ddl, column.type_name());
  const auto table = ddl.copy_of<TableDefinition>(oid);
  const ColumnTraits traits = ColumnTraitsReader(column, table->name).read();
  const DeclaredType type = column_type(ddl, column);
  append_column(*table, column.colname(), type, declared_collation(ddl, column, type));
  table->columns.back().is_generated = traits.generation != nullptr;
  ddl.put(table);
  if (traits.identity) {
    const bool is_always = traits.identity->generated_when() == "a";
    co_await add_column_sequence(ddl, oid, column.colname(),
                                 is_always ? Identity::Always : Identity::ByDefault,
                                 traits.identity->options());
  } else if (traits.is_serial) {
    const NodeList no_options;
    co_await add_column_sequence(ddl, oid, column.colname(), Identity::None, no_options);
  } else if (traits.default_value) {
    set_default(ddl, oid, column.colname(), traits.default_value);
  }
  co_return ColumnConstraints{traits.not_null == true, traits.others, traits.generation};
}

ColumnConstraints apply_column_options(Ddl& ddl, Oid oid, const pg::ColumnDef& column) {
  const TablePtr table = ddl.table(oid);
  column_position(*table, column.colname());
  const ColumnTraits traits = ColumnTraitsReader(column, table->name).read();
  if (traits.identity) throw unsupported("an identity column in a partition");
  if (traits.generation) throw unsupported("a generation expression in a partition");
  if (traits.default_value) set_default(ddl, oid, column.colname(), traits.default_value);
  return {traits.not_null == true, traits.others};
}

void set_default(Ddl& ddl, Oid oid, const std::string& name, const pg::Node* expression) {
  const auto table = ddl.copy_of<TableDefinition>(oid);
  ColumnDefinition& column = table->columns[column_position(*table, name)];
  if (column.identity != Identity::None || column.is_generated) {
    throw SqlError(SqlState::SyntaxError, "column \"{}\" of relation \"{}\" is {} column", name,
                   table->name, column.is_generated ? "a generated" : "an identity");
  }
  column.default_value.reset();
  column.default_oid = 0;
  // NULL is no default, unless it overrides a domain's.
  if (expression && (column.domain.oid != 0 || !expression->a_const().isnull())) {
    try {
      column.default_value =
          store_default(ddl.part(*expression), column, ddl.host().bind_context());
      column.default_oid = ddl.transaction().allocate_oid();
    } catch (const SqlError& error) {
      leave_out_or_fail(
          ddl, error,
          fmt::format("the default of column \"{}\" of table \"{}\"", name, table->name));
    }
  }
  ddl.put(table);
}

Task<void> set_not_null(Ddl& ddl, Oid oid, std::string name) {
  const auto table = ddl.copy_of<TableDefinition>(oid);
  const size_t position = column_position(*table, name);
  ColumnDefinition& column = table->columns[position];
  if (column.not_null) co_return;
  if (co_await has_row_where(ddl, ddl.table(oid),
                             make_is_null(make_column(position, column.type)))) {
    throw SqlError(SqlState::NotNullViolation,
                   "column \"{}\" of relation \"{}\" contains null values", name, table->name)
        .about(column_subject(ddl.catalog(), *table, name));
  }
  column.not_null = true;
  ddl.put(table);
}

}  // namespace asofdb
