#include "executor/formats/parquet/schema.h"

#include <algorithm>
#include <span>
#include <string_view>
#include <unordered_set>
#include <utility>

#include "common/types/text_form.h"
#include "executor/formats/parquet/arrow_schema.h"
#include "executor/formats/parquet/type_notes.h"

namespace asofdb::parquet {
namespace {

constexpr int max_schema_depth = 256;

struct SchemaNode {
  const SchemaElement& element;
  std::vector<SchemaNode> children;

  bool is_leaf() const { return children.empty() && element.__isset.type; }
  bool repeats() const { return element.repetition == Repetition::Repeated; }
  bool is_marked(ConvertedType::type type) const {
    return element.__isset.converted_type && element.converted_type == type;
  }
  bool has_one_repeated_child() const { return children.size() == 1 && children[0].repeats(); }
};

// A footer lists the tree in prefix order.
SchemaNode take_tree(std::span<const SchemaElement>& elements, int depth) {
  if (depth > max_schema_depth) {
    throw SqlError(SqlState::ProgramLimitExceeded, "Parquet schema is nested more than {} deep",
                   max_schema_depth);
  }
  expect_valid(!elements.empty() && elements[0].child_count >= 0, "its schema is damaged");
  SchemaNode node{elements[0]};
  elements = elements.subspan(1);
  for (int32_t i = 0; i < node.element.child_count; ++i) {
    node.children.push_back(take_tree(elements, depth + 1));
  }
  return node;
}

bool is_list(const SchemaNode& node) {
  return (node.element.logical_type.__isset.list_group || node.is_marked(ConvertedType::List)) &&
         node.has_one_repeated_child();
}

bool is_map(const SchemaNode& node) {
  const bool is_marked = node.element.logical_type.__isset.map_group ||
                         node.is_marked(ConvertedType::Map) ||
                         node.is_marked(ConvertedType::MapKeyValue);
  if (!is_marked || !node.has_one_repeated_child()) return false;
  const size_t parts = node.children[0].children.size();
  return parts == 1 || parts == 2;
}

// Today a list's repeated group wraps the element. Older writers repeat the element itself, and the
// format's specification tells them apart by these rules.
bool repeats_its_element(const SchemaNode& list) {
  const SchemaNode& repeated = list.children[0];
  const std::string& name = repeated.element.name;
  return repeated.children.size() != 1 || repeated.children[0].repeats() || name == "array" ||
         name == list.element.name + "_tuple";
}

Levels within_list(Levels list) {
  return {list.definition + 1, list.repetition + 1};
}

bool is_from_spark(const Footer& footer) {
  return std::ranges::any_of(footer.key_values, [](const KeyValue& pair) {
    return pair.key.starts_with("org.apache.spark.");
  });
}

class ColumnBuilder {
 public:
  ColumnBuilder(size_t first_chunk, LeafHints hints, Nanoseconds nanoseconds)
      : first_chunk_(first_chunk), hints_(hints), nanoseconds_(nanoseconds) {}

  FileColumn build(const SchemaNode& node, ArrowField arrow) {
    Field root = field_of(node, {}, arrow);
    return {std::move(root), std::move(leaves_), unsupported_kind_};
  }

 private:
  // A repeated field that no list or map encloses is a list by itself.
  Field field_of(const SchemaNode& node, Levels parent, ArrowField arrow) {
    if (!node.repeats()) {
      if (node.element.repetition == Repetition::Optional) ++parent.definition;
      return value_of(node, parent, arrow);
    }
    Field list{Field::Kind::List, node.element.name, parent, {}, leaves_.size()};
    list.children.push_back(value_of(node, within_list(parent), arrow.child(0)));
    list.end_leaf = leaves_.size();
    return list;
  }

  // `levels` already count the node's own repetition.
  Field value_of(const SchemaNode& node, Levels levels, ArrowField arrow) {
    Field field{Field::Kind::Leaf, node.element.name, levels, {}, leaves_.size()};
    if (node.is_leaf()) {
      add_leaf(node.element, levels, arrow);
    } else if (is_list(node)) {
      field.kind = Field::Kind::List;
      const SchemaNode& repeated = node.children[0];
      field.children.push_back(
          repeats_its_element(node)
              ? value_of(repeated, within_list(levels), arrow.child(0))
              : field_of(repeated.children[0], within_list(levels), arrow.child(0)));
    } else if (is_map(node)) {
      field.kind = Field::Kind::Map;
      field.children = fields_of(node.children[0], within_list(levels), arrow.child(0));
    } else {
      field.kind = Field::Kind::Struct;
      field.children = fields_of(node, levels, arrow);
      check_struct(node);
    }
    field.end_leaf = leaves_.size();
    return field;
  }

  std::vector<Field> fields_of(const SchemaNode& group, Levels levels, ArrowField arrow) {
    std::vector<Field> fields;
    for (const SchemaNode& child : group.children) {
      fields.push_back(field_of(child, levels, arrow.child(fields.size())));
    }
    return fields;
  }

  void add_leaf(const SchemaElement& element, Levels levels, ArrowField arrow) {
    LeafHints hints = hints_;
    hints.duration_unit = arrow.duration_unit();
    hints.int96_unit = arrow.timestamp_unit().value_or(hints.int96_unit);
    leaves_.push_back({first_chunk_ + leaves_.size(), {element, hints, nanoseconds_}, levels});
    if (const char* kind = leaves_.back().type.unsupported_kind()) unsupported_kind_ = kind;
  }

  void check_struct(const SchemaNode& node) {
    if (node.children.empty()) unsupported_kind_ = "a struct with no fields";
    if (node.element.logical_type.__isset.variant) unsupported_kind_ = "a variant";
    std::unordered_set<std::string_view> names;
    for (const SchemaNode& child : node.children) {
      check_utf8(child.element.name);
      if (!names.insert(child.element.name).second) unsupported_kind_ = "two fields of one name";
    }
  }

  size_t first_chunk_;
  LeafHints hints_;
  Nanoseconds nanoseconds_;
  std::vector<Leaf> leaves_;
  const char* unsupported_kind_ = nullptr;
};

}  // namespace

std::vector<FileColumn> read_schema(const Footer& footer, Nanoseconds nanoseconds) {
  std::span<const SchemaElement> elements = footer.schema;
  const SchemaNode root = take_tree(elements, 0);
  expect_valid(elements.empty(), "its schema is damaged");
  const ArrowSchema arrow(footer);
  const TypeNotes notes(footer);
  LeafHints hints;
  if (is_from_spark(footer)) hints.int96_unit = ClockUnit::Micros;
  std::vector<FileColumn> columns;
  size_t chunks = 0;
  for (const SchemaNode& node : root.children) {
    hints.note = notes.of_column(node.element.name);
    columns.push_back(
        ColumnBuilder(chunks, hints, nanoseconds).build(node, arrow.column(node.element.name)));
    chunks += columns.back().leaves().size();
  }
  return columns;
}

}  // namespace asofdb::parquet
