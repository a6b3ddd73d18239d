#include "executor/formats/parquet/type_notes.h"

namespace asofdb::parquet {
namespace {

constexpr std::string_view note_key_prefix = "asofdb:";
constexpr std::string_view days_note = "days and time";

}  // namespace

Type portable_type(Type type) {
  if (type.is_array) return portable_type(type.element()).array_of();
  switch (type.id) {
    case TypeId::ObjectId: return TypeId::Int8;
    case TypeId::Bool:
    case TypeId::Int2:
    case TypeId::Int4:
    case TypeId::Int8:
    case TypeId::Float4:
    case TypeId::Float8:
    case TypeId::Numeric:
    case TypeId::Bytea:
    case TypeId::Date:
    case TypeId::Time:
    case TypeId::Timestamp:
    case TypeId::TimestampTz:
    case TypeId::TimestampNs:
    case TypeId::TimestampTzNs:
    case TypeId::Interval:
    case TypeId::IntervalNs:
    case TypeId::Uuid:
    case TypeId::Json:
    case TypeId::Jsonb: return type.id;
    default: return TypeId::Text;
  }
}

void add_type_note(const std::string& column, const TypeNote& note, Footer& footer) {
  if (note == TypeNote()) return;
  footer.__isset.key_values = true;
  KeyValue& pair = footer.key_values.emplace_back();
  pair.key = std::string(note_key_prefix) + column;
  pair.__set_value(note.has_days ? std::string(days_note) : note.spelled_type->declaration());
}

// Other programs copy a file's metadata into one whose columns they may have changed.
TypeNotes::TypeNotes(const Footer& footer) {
  if (footer.created_by != own_writer_name) return;
  for (const KeyValue& pair : footer.key_values) {
    if (!pair.key.starts_with(note_key_prefix)) continue;
    texts_.emplace(std::string_view(pair.key).substr(note_key_prefix.size()), pair.value);
  }
}

TypeNote TypeNotes::of_column(std::string_view name) const {
  const auto found = texts_.find(name);
  if (found == texts_.end()) return {};
  for (const TypeInfo& info : all_types()) {
    const Type plain = portable_type(info.id);
    for (const Type type : {plain, plain.in_nanoseconds()}) {
      if (type.declaration() == found->second) return {type};
      if (type.array_of().declaration() == found->second) return {type.array_of()};
    }
  }
  return {.has_days = found->second == days_note};
}

}  // namespace asofdb::parquet
