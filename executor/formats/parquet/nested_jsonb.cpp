#include "executor/formats/parquet/nested_jsonb.h"

#include <string>
#include <utility>
#include <vector>

#include "common/types/nested/jsonb.h"
#include "functions/json/to_json.h"

namespace asofdb::parquet {
namespace {

// The next entry of one leaf.
class LeafCursor {
 public:
  LeafCursor(const LeafEntries& entries, const Leaf& leaf)
      : entries_(entries), value_level_(leaf.greatest.definition) {}

  uint32_t definition() const {
    expect_valid(entry_ < entries_.definitions.size(), "a nested column's levels disagree");
    return entries_.definitions[entry_];
  }
  // Zero after the last entry, as before a row's first.
  uint32_t repetition() const {
    return entry_ < entries_.repetitions.size() ? entries_.repetitions[entry_] : 0;
  }

  void skip_missing() {
    expect_valid(definition() < value_level_, "a nested column's levels disagree");
    ++entry_;
  }
  // Returns the value's row in `values()`.
  uint32_t take_value() {
    expect_valid(definition() == value_level_, "a nested column's levels disagree");
    ++entry_;
    return value_++;
  }
  const Vector& values() const { return entries_.values; }

 private:
  const LeafEntries& entries_;
  uint32_t value_level_;
  size_t entry_ = 0;
  uint32_t value_ = 0;
};

class JsonbRows {
 public:
  JsonbRows(const FileColumn& column, std::span<const LeafEntries> leaves,
            const Cancellation& cancellation)
      : root_(column.root()), cancellation_(cancellation) {
    for (const Leaf& leaf : column.leaves()) cursors_.emplace_back(leaves[cursors_.size()], leaf);
  }

  Vector read(uint32_t rows) {
    VectorBuilder out(TypeId::Jsonb, rows);
    for (uint32_t row = 0; row < rows; ++row) {
      skip_if_null(root_) ? out.set_null(row) : out.set_string(row, take_present(root_));
      for (const LeafCursor& cursor : cursors_) {
        expect_valid(cursor.repetition() == 0, "a nested column's levels disagree");
      }
    }
    return out.finish();
  }

 private:
  using Members = std::vector<std::pair<std::string, std::string>>;

  // What is NULL or empty has one entry in each leaf below it.
  bool skip_if_below(const Field& field, uint32_t level) {
    if (cursors_[field.first_leaf].definition() >= level) return false;
    for (size_t i = field.first_leaf; i < field.end_leaf; ++i) cursors_[i].skip_missing();
    return true;
  }
  bool skip_if_null(const Field& field) { return skip_if_below(field, field.levels.definition); }

  template <typename TakeElement>
  void for_each_element(const Field& list, TakeElement take_element) {
    if (skip_if_below(list, list.levels.definition + 1)) return;
    do {
      cancellation_.check();
      take_element();
    } while (cursors_[list.first_leaf].repetition() > list.levels.repetition);
  }

  std::string take(const Field& field) {
    return skip_if_null(field) ? jsonb_null() : take_present(field);
  }

  std::string take_present(const Field& field) {
    switch (field.kind) {
      case Field::Kind::Leaf: return take_scalar(cursors_[field.first_leaf]);
      case Field::Kind::Struct: return take_struct(field);
      case Field::Kind::List: return take_list(field);
      case Field::Kind::Map: return take_map(field);
    }
    ASOFDB_UNREACHABLE();
  }

  std::string take_scalar(LeafCursor& cursor) {
    const Vector& values = cursor.values();
    const uint32_t row = cursor.take_value();
    if (values.type().is(TypeId::Text)) return jsonb_string(values.string_at(row));
    json_.clear();
    append_as_json(values, row, settings_, json_);
    return values.type().is_number() && json_[0] != '"' ? jsonb_number(json_) : parse_jsonb(json_);
  }

  std::string take_struct(const Field& field) {
    Members members;
    members.reserve(field.children.size());
    for (const Field& child : field.children) members.emplace_back(child.name, take(child));
    return jsonb_object(std::move(members));
  }

  std::string take_list(const Field& field) {
    std::vector<std::string> elements;
    for_each_element(field, [&] { elements.push_back(take(field.children[0])); });
    return jsonb_array(elements);
  }

  // A key that is no string gives its JSON text.
  std::string take_map(const Field& field) {
    Members members;
    for_each_element(field, [&] {
      const std::string key_bytes = take(field.children[0]);
      const Jsonb key(key_bytes);
      auto& [name, value] = members.emplace_back();
      key.is(JsonKind::String) ? void(name = key.text()) : key.print(name);
      value = field.children.size() > 1 ? take(field.children[1]) : jsonb_null();
    });
    return jsonb_object(std::move(members));
  }

  const Field& root_;
  const Cancellation& cancellation_;
  const Settings settings_;
  std::vector<LeafCursor> cursors_;
  std::string json_;
};

}  // namespace

Vector assemble_jsonb(const FileColumn& column, std::span<const LeafEntries> leaves, uint32_t rows,
                      const Cancellation& cancellation) {
  return JsonbRows(column, leaves, cancellation).read(rows);
}

}  // namespace asofdb::parquet
