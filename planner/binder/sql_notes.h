#pragma once

#include <map>
#include <string>
#include <vector>

#include "catalog/schema/definitions.h"
#include "common/error.h"
#include "common/vector/value.h"

namespace pg_query {
class ColumnRef;
class FuncCall;
class JoinExpr;
class RangeVar;
class ResTarget;
class TypeName;
}  // namespace pg_query

namespace asofdb {

class Catalog;

// What the names and literals in a text turned out to mean, noted if the text is to be stored.
struct SqlNotes {
  struct Relation {
    const pg_query::RangeVar* name;
    RelationPtr relation;
  };
  struct Column {
    std::string qualifier;  // the alias that leads to it, if any does
    std::string name;
    Dependency source;  // zeros unless it is straight from a relation
    bool is_aliased = false;
    // Of the row that a stored expression of a table reads, and if so whether from a subquery.
    bool is_of_own_row = false;
    bool is_in_subquery = false;
  };
  struct ColumnUse {
    const pg_query::ColumnRef* reference;
    Column column;
  };
  // One that reads a relation's columns.
  struct Star {
    const pg_query::ColumnRef* reference;
    std::vector<Column> columns;
  };
  struct NaturalJoin {
    const pg_query::JoinExpr* join;
    std::vector<std::string> columns;
  };
  // A string that was read as a regclass.
  struct RelationLiteral {
    SourceOffset offset;
    Oid relation;
  };
  // A string that was read as a date, time or interval, or as an array of them.
  struct TimeLiteral {
    std::string written;
    std::vector<Value> values;  // one for each type that it was read as
  };
  // A call of a function that is found in a schema other than pg_catalog.
  struct SchemaCall {
    const pg_query::FuncCall* call;
    Oid provider;  // the routine, or the extension that has the function
    Oid schema;
  };
  // The name of an enum or a domain, or of its arrays.
  struct TypeUse {
    const pg_query::TypeName* name;
    Oid type;
  };
  // In FROM.
  struct UnnamedFunction {
    const pg_query::FuncCall* call;
    Oid routine;
  };
  struct UnnamedTarget {
    const pg_query::ResTarget* target;
    std::string name;
  };

  // All that the text names, in ascending order.
  std::vector<Dependency> dependencies(const Catalog& catalog) const;

  std::vector<Relation> relations;
  std::vector<ColumnUse> columns;
  std::vector<Star> stars;
  std::vector<NaturalJoin> natural_joins;
  std::vector<RelationLiteral> relation_literals;
  std::map<SourceOffset, TimeLiteral> time_literals;
  std::vector<SchemaCall> schema_calls;
  std::vector<TypeUse> type_names;
  std::map<SourceOffset, Value> enum_literals;  // each a label or an array of them
  std::vector<UnnamedFunction> unnamed_functions;
  std::vector<UnnamedTarget> unnamed_targets;
  // Names in GROUP BY that mean a result column, with its position from 1.
  std::map<SourceOffset, size_t> grouping_labels;
  // Columns that are used without a reference of their own.
  std::vector<Column> using_columns;
  std::vector<Dependency> other_columns;
};

}  // namespace asofdb
