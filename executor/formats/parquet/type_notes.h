#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "common/type.h"
#include "executor/formats/parquet/metadata.h"

// What our own files say about a column, in the footer's key-value metadata, where Parquet's types
// do not say enough for it to read back as it was.
namespace asofdb::parquet {

struct TypeNote {
  // The column's strings are values of this type, as text.
  std::optional<Type> spelled_type;
  // The column's durations are intervals in which each 24 hours were a day.
  bool has_days = false;

  friend bool operator==(const TypeNote&, const TypeNote&) = default;
};

// The type that values of `type` read back as: text for one that only this database can interpret.
Type portable_type(Type type);

// Adds nothing for a note that says nothing. A spelled type must be portable.
void add_type_note(const std::string& column, const TypeNote& note, Footer& footer);

// The footer must outlive it.
class TypeNotes {
 public:
  explicit TypeNotes(const Footer& footer);

  TypeNote of_column(std::string_view name) const;

 private:
  std::unordered_map<std::string_view, std::string_view> texts_;
};

}  // namespace asofdb::parquet
