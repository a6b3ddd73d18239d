#include "catalog/system/system_table.h"

#include "catalog/access/privileges.h"
#include "common/types/nested/array.h"
#include "common/types/text_form.h"

namespace asofdb {
namespace {

struct ComputedSystemTable final : VirtualTable {
  std::vector<Batch> rows(const FunctionContext& context) const override {
    SystemRows collected(*this, blank_row);
    if (fill) fill(context, collected);
    return {collected.batch()};
  }
  double estimated_rows() const override { return fill ? VirtualTable::estimated_rows() : 1; }

  decltype(SystemTableShape::fill) fill;
  std::vector<RowCell> blank_row;
};

std::vector<Type> column_types_of(const RelationDefinition& relation) {
  std::vector<Type> types;
  types.reserve(relation.columns.size());
  for (const ColumnDefinition& column : relation.columns) types.push_back(column.type);
  return types;
}

RowCell blank_cell(Type type) {
  if (type.layout() == Layout::String || type.is(TypeId::TimestampTz)) return {};
  return Value::of(type, Int128{0});
}

// Returns the blank row.
template <typename Shape>
std::vector<RowCell> describe_relation(const Shape& shape, RelationDefinition& relation) {
  relation.oid = shape.oid;
  relation.parent = pg_catalog_oid;
  relation.name = shape.name;
  if (shape.is_for_superusers) relation.acl = default_acl(relation.kind, relation.owner);
  const Settings settings;
  std::vector<RowCell> blank_row;
  for (std::string_view list = shape.columns; !list.empty();) {
    const std::string_view entry = list.substr(0, list.find(", "));
    list.remove_prefix(std::min(list.size(), entry.size() + 2));
    const size_t space = entry.find(' ');
    const size_t equals = entry.find('=');
    const Type type = Type::from_name(entry.substr(0, equals).substr(space + 1)).value();
    relation.columns.push_back({std::string(entry.substr(0, space)), type});
    blank_row.push_back(equals == std::string_view::npos
                            ? blank_cell(type)
                            : parse_value(entry.substr(equals + 1), type, settings));
  }
  return blank_row;
}

}  // namespace

SystemRows::SystemRows(const RelationDefinition& table, std::vector<RowCell> blank_row)
    : RowCollector(column_types_of(table)), table_(table), blank_row_(std::move(blank_row)) {}

void SystemRows::add_named(std::initializer_list<std::pair<std::string_view, RowCell>> cells) {
  add_cells(blank_row_);
  for (const auto& [name, cell] : cells) set(name, cell);
}

void SystemRows::set(std::string_view column, const RowCell& cell) {
  set_in_last_row(table_.find_column(column).value(), cell);
}

void add_system_table(VirtualTableRegistry& registry, const SystemTableShape& shape) {
  auto table = std::make_shared<ComputedSystemTable>();
  table->fill = shape.fill;
  table->blank_row = describe_relation(shape, *table);
  registry.add(std::move(table));
}

void add_system_view(VirtualTableRegistry& registry, const SystemViewShape& shape) {
  auto view = std::make_shared<ViewDefinition>();
  view->sql = shape.sql;
  describe_relation(shape, *view);
  registry.add(std::move(view));
}

RowCell letter_cell(char letter) {
  return Value::of<char>(TypeId::Char, letter);
}

RowCell array_cell(Type type, std::span<const RowCell> elements) {
  std::vector<Value> values;
  for (const RowCell& element : elements) values.push_back(element.as(array_element_type(type)));
  return array_value(type, values);
}

}  // namespace asofdb
