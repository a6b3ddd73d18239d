#include "transaction/keys/key_errors.h"

#include "catalog/access/row_security.h"
#include "catalog/schema/error_subjects.h"
#include "common/types/text_form.h"

namespace asofdb {

SqlError KeyErrors::key_is_taken(uint32_t index, const KeyValues& key) const {
  return SqlError(SqlState::UniqueViolation,
                  "duplicate key value violates unique constraint \"{}\"",
                  table_->indexes[index].name)
      .with_detail(describe(index, key, "already exists"))
      .about(constraint_subject(context_->catalog(), *table_, table_->indexes[index].name));
}

SqlError KeyErrors::key_is_duplicated(uint32_t index, const KeyValues& key) const {
  return SqlError(SqlState::UniqueViolation, "could not create unique index \"{}\"",
                  table_->indexes[index].name)
      .with_detail(describe(index, key, "is duplicated"))
      .about(constraint_subject(context_->catalog(), *table_, table_->indexes[index].name));
}

std::string KeyErrors::describe(uint32_t index, const KeyValues& key,
                                std::string_view problem) const {
  std::vector<AttributeNumber> columns;
  for (const IndexKey& part : table_->indexes[index].keys) columns.push_back(part.column);
  if (!may_see_values(context_->catalog(), context_->role(), *table_, columns)) return {};
  std::string names;
  std::string texts;
  for (size_t i = 0; i < key.size(); ++i) {
    const IndexKey& part = table_->indexes[index].keys[i];
    const char* separator = i > 0 ? ", " : "";
    names += separator;
    names +=
        part.column == 0 ? part.expression : table_->columns[table_->position_of(part.column)].name;
    texts += separator;
    texts += key[i].is_null() ? "null" : print_value(key[i], settings_);
  }
  return fmt::format("Key ({})=({}) {}.", names, texts, problem);
}

}  // namespace asofdb
