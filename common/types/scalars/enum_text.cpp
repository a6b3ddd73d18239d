#include "common/types/scalars/enum_text.h"

#include "common/error.h"

namespace asofdb {

const EnumLabels& enum_labels(Type type, const Settings& settings) {
  const EnumLabels* labels =
      settings.enums ? settings.enums->find_enum(type.enum_oid).labels : nullptr;
  if (labels) return *labels;
  throw SqlError(SqlState::UndefinedObject, "type with OID {} does not exist", type.enum_oid);
}

const EnumLabel& enum_label_named(std::string_view text, Type type, const Settings& settings) {
  if (const EnumLabel* label = enum_labels(type, settings).with_text(text)) return *label;
  throw SqlError(SqlState::InvalidTextRepresentation, "invalid input value for enum {}: \"{}\"",
                 settings.enums->find_enum(type.enum_oid).name, text);
}

const EnumLabel& enum_label_of(std::string_view key, Type type, const Settings& settings) {
  if (const EnumLabel* label = enum_labels(type, settings).with_key(key)) return *label;
  throw SqlError(SqlState::InvalidBinaryRepresentation, "invalid internal value for enum {}",
                 settings.enums->find_enum(type.enum_oid).name);
}

}  // namespace asofdb
