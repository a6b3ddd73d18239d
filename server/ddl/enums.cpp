#include "planner/parser/tokens.h"
#include "server/ddl/dependents.h"
#include "server/ddl/type_statements.h"

namespace asofdb {
namespace {

constexpr size_t max_enum_labels = 65'535;

void require_room_for_label(const EnumLabels& labels) {
  if (labels.in_order().size() < max_enum_labels) return;
  throw SqlError(SqlState::ProgramLimitExceeded, "an enum can have at most {} labels",
                 max_enum_labels);
}

void check_label_length(const std::string& text) {
  if (text.size() <= max_name_bytes) return;
  throw SqlError(SqlState::InvalidName, "invalid enum label \"{}\"", text)
      .with_detail(fmt::format("Labels must be {} bytes or less.", max_name_bytes));
}

SqlError label_exists(const std::string& text) {
  return {SqlState::DuplicateObject, "enum label \"{}\" already exists", text};
}

size_t label_position(const EnumLabels& labels, const std::string& text) {
  if (const EnumLabel* label = labels.with_text(text)) return labels.position_of(*label);
  throw SqlError(SqlState::InvalidParameterValue, "\"{}\" is not an existing enum label", text);
}

// Stored SQL has the labels as text.
Task<void> rename_label(Ddl& ddl, std::shared_ptr<TypeDefinition> type,
                        const pg::AlterEnumStmt& statement) {
  const size_t position = label_position(*type->labels, statement.old_val());
  if (type->labels->with_text(statement.new_val())) throw label_exists(statement.new_val());
  type->labels->rename(position, statement.new_val());
  const auto relabeled = std::make_shared<CatalogEnums>();
  relabeled->by_oid.put(type->oid, type);
  const Renaming renaming{.target = {type->oid}, .name = type->name, .relabeled = relabeled};
  co_await rename_in_dependents(ddl, renaming);
  ddl.put(type);
}

}  // namespace

Task<void> create_enum(Ddl& ddl, const pg::CreateEnumStmt& statement) {
  const std::shared_ptr<TypeDefinition> type = co_await begin_type(ddl, statement.type_name());
  EnumLabels& labels = type->labels.emplace();
  for (const pg::Node& node : statement.vals()) {
    const std::string& text = string_of(node);
    check_label_length(text);
    if (labels.with_text(text)) {
      throw SqlError(SqlState::UniqueViolation, "enum label \"{}\" used more than once", text);
    }
    require_room_for_label(labels);
    labels.insert(labels.in_order().size(), text, ddl.transaction().allocate_oid());
  }
  ddl.put(type);
}

Task<void> alter_enum(Ddl& ddl, const pg::AlterEnumStmt& statement) {
  const TypePtr old = co_await lock_owned_type(ddl, statement.type_name(), pg::OBJECT_TYPE);
  if (old->is_domain()) throw SqlError(SqlState::WrongObjectType, "{} is not an enum", old->name);
  const auto type = std::make_shared<TypeDefinition>(*old);
  const std::string& text = statement.new_val();
  check_label_length(text);
  // The tree does not tell a label that is empty from one that is not there.
  const std::string source(ddl.part(ddl.tree()).source());
  const TokenList tokens(source);
  size_t last_label = tokens.size() - 1;
  while (tokens.kind(last_label) != pg::SCONST && tokens.kind(last_label) != pg::USCONST)
    --last_label;
  const pg::Token before_label = tokens.kind(last_label - 1);
  if (!statement.old_val().empty() || before_label == pg::TO)
    co_return co_await rename_label(ddl, type, statement);

  EnumLabels& labels = *type->labels;
  if (labels.with_text(text)) {
    ddl.fail_or_skip(statement.skip_if_new_val_exists(), label_exists(text));
    co_return;
  }
  size_t position = labels.in_order().size();
  if (!statement.new_val_neighbor().empty() || before_label == pg::BEFORE ||
      before_label == pg::AFTER) {
    position = label_position(labels, statement.new_val_neighbor()) +
               (statement.new_val_is_after() ? 1 : 0);
  }
  require_room_for_label(labels);
  labels.insert(position, text, ddl.transaction().allocate_oid());
  ddl.put(type);
}

}  // namespace asofdb
