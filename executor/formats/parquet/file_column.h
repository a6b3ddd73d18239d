#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "executor/formats/parquet/leaf_type.h"

namespace asofdb::parquet {

// How many fields on a path from the root may be missing, and how many of those repeat.
struct Levels {
  uint32_t definition = 0;
  uint32_t repetition = 0;
};

// A field that has values. Each row group has one chunk for each leaf.
struct Leaf {
  size_t chunk;
  LeafType type;
  Levels greatest;
};

// A column's values, or a part of them, in whichever of the format's shapes the schema spells it.
struct Field {
  enum class Kind : uint8_t { Leaf, Struct, List, Map };

  Kind kind;
  std::string name;
  // It is NULL where an entry's definition level is lower than this. A list or map is empty where
  // it is equal, and goes on while the repetition level is one higher.
  Levels levels;
  // A struct's fields, a list's element, or a map's key and, unless it has none, its value.
  std::vector<Field> children;
  // Which of the column's leaves lie below it.
  size_t first_leaf = 0;
  size_t end_leaf = 0;
};

// A top-level field of a file's schema, and the SQL values that it is read as: a list of leaves is
// an array, and anything else that nests is jsonb.
class FileColumn {
 public:
  // `unsupported_kind` is null, or says what part of it cannot be read.
  FileColumn(Field root, std::vector<Leaf> leaves, const char* unsupported_kind);

  const std::string& name() const { return root_.name; }
  Type type() const { return type_; }
  const Field& root() const { return root_; }
  const std::vector<Leaf>& leaves() const { return leaves_; }
  bool is_nested() const { return root_.kind != Field::Kind::Leaf; }

  // Whether it has only NULLs, and so may be read into any type.
  bool is_untyped() const { return !is_nested() && leaves_[0].type.is_always_null(); }

  // A column of an unsupported kind does no harm until a query needs it. Then this throws 0A000.
  void check_supported() const;
  // As COPY reads it into a column of type `target`, which settles what the file leaves open.
  FileColumn read_into(Type target) const;

 private:
  Field root_;
  std::vector<Leaf> leaves_;
  const char* unsupported_kind_;
  Type type_;
};

}  // namespace asofdb::parquet
