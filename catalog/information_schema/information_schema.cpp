#include "catalog/information_schema/information_schema.h"

#include "catalog/information_schema/standard_view.h"
#include "common/types/ascii.h"

namespace asofdb {
namespace {

std::vector<ColumnDefinition> standard_columns(std::string_view list) {
  std::vector<ColumnDefinition> columns;
  do {
    const std::string name(
        ascii::take_while(list, [](char c) { return c != ' ' && c != ':' && c != '*'; }));
    if (ascii::take(list, '*')) {
      for (const char* part : {"catalog", "schema", "name"})
        columns.push_back({name + part, TypeId::Name});
    } else if (ascii::take(list, ':')) {
      const std::string_view code = ascii::take_while(list, ascii::is_letter);
      columns.push_back({name, code == "c"   ? TypeId::Varchar
                               : code == "i" ? TypeId::Int4
                                             : TypeId::TimestampTz});
    } else {
      columns.push_back({name, TypeId::Name});
    }
  } while (ascii::take(list, ' '));
  return columns;
}

class InformationSchemaTable final : public VirtualTable {
 public:
  InformationSchemaTable(const StandardView& view, Oid view_oid) : fill_(view.fill) {
    oid = view_oid;
    parent = information_schema_oid;
    name = view.name;
    columns = standard_columns(view.columns);
  }

  std::vector<Batch> rows(const FunctionContext& context) const override {
    StandardRows rows(*this, *context.catalog);
    if (fill_) fill_(rows);
    return {rows.batch()};
  }

 private:
  void (*fill_)(StandardRows& rows);
};

}  // namespace

void add_information_schema(VirtualTableRegistry& registry) {
  // Stored views name these by oid, so each group has room to grow at its end.
  constexpr Oid oids_per_group = 100;
  Oid group_oid = information_schema_oid;
  for (const auto views :
       {standard_relation_views(), standard_constraint_views(), standard_database_views()}) {
    Oid oid = group_oid += oids_per_group;
    for (const StandardView& view : views)
      registry.add(std::make_shared<InformationSchemaTable>(view, oid++));
  }
}

}  // namespace asofdb
