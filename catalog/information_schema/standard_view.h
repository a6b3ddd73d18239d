#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "catalog/context/catalog_context.h"
#include "catalog/schema/type_definition.h"
#include "catalog/system/system_table.h"

namespace asofdb {

// The rows of one view, filled by column name, since most of the standard's columns stay NULL.
// The setters apply to the row that was added last.
class StandardRows {
 public:
  StandardRows(const RelationDefinition& view, const CatalogContext& context);

  const CatalogContext& context() const { return context_; }
  const Catalog& catalog() const { return context_.catalog(); }
  Oid role() const { return context_.role(); }
  Oid database() const { return context_.database(); }
  // Empty if there is no such object.
  std::string name_of(Oid object) const;

  bool owns(const CatalogObject& object) const;
  // Those that the role owns or has any privilege on, except other sessions' temporary ones.
  std::vector<RelationPtr> visible_relations() const;
  std::vector<TypePtr> visible_domains() const;

  StandardRows& add();
  StandardRows& set(std::string_view column, std::string_view text);
  StandardRows& set(std::string_view column, int64_t number);
  StandardRows& set_yes_or_no(std::string_view column, bool value);
  // Sets `prefix`_catalog, `prefix`_schema and `prefix`_name.
  StandardRows& set_qualified(std::string_view prefix, Oid schema, std::string_view name);
  StandardRows& set_table(const RelationDefinition& relation);

  Batch batch() const { return rows_.batch(); }

 private:
  const RelationDefinition& view_;
  const CatalogContext& context_;
  SystemRows rows_;
};

struct StandardView {
  std::string_view name;
  // Between blanks. A column is of type name, unless it ends in :c for varchar, :i for integer or
  // :t for timestamptz. `x_*` stands for x_catalog, x_schema and x_name.
  std::string_view columns;
  // Null for a view of objects that AsofDB does not have.
  void (*fill)(StandardRows& rows) = nullptr;
};

void fill_domains(StandardRows& rows);
void fill_routines(StandardRows& rows);
void fill_parameters(StandardRows& rows);

std::span<const StandardView> standard_relation_views();
std::span<const StandardView> standard_constraint_views();
std::span<const StandardView> standard_database_views();

}  // namespace asofdb
