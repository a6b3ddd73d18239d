#include <algorithm>

#include "catalog/access/column_privileges.h"
#include "catalog/schema/routine_definition.h"
#include "catalog/schema/type_definition.h"
#include "catalog/system/acl_text.h"
#include "catalog/system/database_objects.h"
#include "catalog/system/system_table.h"
#include "catalog/system_functions/catalog_names.h"
#include "catalog/system_functions/system_functions.h"
#include "common/types/ascii.h"
#include "common/types/nested/array.h"
#include "common/vector/vector_builder.h"
#include "functions/arrays/array_rows.h"

// has_*_privilege, pg_has_role, and the functions of access control lists.
namespace asofdb {
namespace {

using enum Privilege;

// has_*_privilege([role,] object, [column,] privileges). Each may be given by name or by number.
struct PrivilegeInquiry {
  const char* name;
  ObjectKind kind;
  bool is_of_columns = false;
  bool takes_column = false;
};

constexpr PrivilegeInquiry privilege_inquiries[] = {
    {"has_table_privilege", ObjectKind::Table},
    {"has_any_column_privilege", ObjectKind::Table, true},
    {"has_column_privilege", ObjectKind::Table, true, true},
    {"has_sequence_privilege", ObjectKind::Sequence},
    {"has_type_privilege", ObjectKind::Type},
    {"has_function_privilege", ObjectKind::Routine},
    {"has_schema_privilege", ObjectKind::Schema},
    {"has_database_privilege", ObjectKind::Database},
    {"pg_has_role", ObjectKind::Role},
};

Oid object_named(const CatalogContext& context, ObjectKind kind, std::string_view name) {
  const auto require = [&](const ObjectPtr& object, SqlState state) {
    if (!object) throw SqlError(state, "{} \"{}\" does not exist", kind_name(kind), name);
    return object->oid;
  };
  switch (kind) {
    case ObjectKind::Role:
      return require(context.catalog().find_role(name), SqlState::UndefinedObject);
    case ObjectKind::Schema: return require(context.find_schema(name), SqlState::InvalidSchemaName);
    case ObjectKind::Database:
      return require(context.catalog().find_database(name), SqlState::InvalidCatalogName);
    case ObjectKind::Routine:
      return CatalogNames(context, builtin_functions())
          .find(TypeId::RegProcedure, name)
          .value_or(0);
    case ObjectKind::Type:
      return CatalogNames(context, builtin_functions()).oid_of(TypeId::RegType, name);
    default: return CatalogNames(context, builtin_functions()).oid_of(TypeId::RegClass, name);
  }
}

Oid object_argument(const ScalarCall& call, size_t arg, uint32_t row, ObjectKind kind) {
  if (call.args[arg].type().is(TypeId::ObjectId)) return call.args[arg].at<int64_t>(row);
  const std::string_view name = call.args[arg].string_at(row);
  if (kind == ObjectKind::Role && name == "public") return public_role_oid;
  return object_named(*call.context.catalog, kind, name);
}

// An array stands for its element, and a built-in type is one that nothing was granted on.
ObjectPtr type_for_inquiry(const CatalogContext& context, Oid oid) {
  if (type_spelling(oid)) return std::make_shared<TypeDefinition>();
  const TypePtr type = find_user_type(context.catalog(), oid);
  return type && !is_in_other_database(context, type->oid) ? type : nullptr;
}

// An index stands for its table.
ObjectPtr object_of_kind(const CatalogContext& context, Oid oid, ObjectKind kind) {
  if (kind == ObjectKind::Type) return type_for_inquiry(context, oid);
  if (is_in_other_database(context, oid)) return nullptr;
  // Every role may call the built-in functions.
  if (kind == ObjectKind::Routine && oid < first_user_oid) {
    return std::make_shared<RoutineDefinition>();
  }
  const Catalog& catalog = context.catalog();
  if (kind != ObjectKind::Table && kind != ObjectKind::Sequence) {
    const ObjectPtr object = catalog.find(oid);
    return object && object->kind == kind ? object : nullptr;
  }
  const std::optional<FoundIndex> index = catalog.find_index(oid);
  const RelationPtr relation = index ? index->table : catalog.find<RelationDefinition>(oid);
  if (relation && kind == ObjectKind::Sequence && relation->kind != kind) {
    throw SqlError(SqlState::WrongObjectType, "\"{}\" is not a sequence", relation->name);
  }
  return relation;
}

// Nothing for a number that no column has.
std::optional<AttributeNumber> column_argument(const RelationDefinition& relation,
                                               const Vector& column, uint32_t row) {
  if (column.type().is(TypeId::Int2)) {
    const auto number = column.at<int16_t>(row);
    const bool exists = std::ranges::count(relation.columns, number, &ColumnDefinition::number) > 0;
    return exists ? std::optional(number) : std::nullopt;
  }
  if (const auto position = relation.find_column(column.string_at(row))) {
    return relation.columns[*position].number;
  }
  throw SqlError(SqlState::UndefinedColumn, "column \"{}\" of relation \"{}\" does not exist",
                 column.string_at(row), relation.name);
}

SqlError unknown_privilege(std::string_view name) {
  return {SqlState::InvalidParameterValue, "unrecognized privilege type: \"{}\"", name};
}

bool administers(const Catalog& catalog, Oid role, Oid group) {
  return is_superuser(catalog, role) || has_admin_option(catalog, role, group);
}

// `spelled` is one item of the list, such as "select with grant option".
bool holds_privilege(const Catalog& catalog, Oid role, const CatalogObject& object,
                     std::span<const AttributeNumber> columns, const PrivilegeInquiry& inquiry,
                     std::string_view spelled) {
  std::string name = ascii::uppered(spelled);
  const bool is_of_role = inquiry.kind == ObjectKind::Role;
  const bool with_option =
      name.ends_with(" WITH GRANT OPTION") || (is_of_role && name.ends_with(" WITH ADMIN OPTION"));
  if (with_option) name.resize(name.rfind(" WITH"));
  if (is_of_role) {
    if (name != "MEMBER" && name != "USAGE") throw unknown_privilege(spelled);
    return (with_option        ? administers
            : name == "MEMBER" ? can_act_as
                               : has_rights_of)(catalog, role, object.oid);
  }
  const auto* privilege = std::ranges::find(
      privilege_spellings, name == "TEMP" ? "TEMPORARY" : name, &PrivilegeSpelling::name);
  const uint32_t allowed =
      inquiry.is_of_columns ? column_privilege_mask : all_privileges(inquiry.kind);
  if (privilege == std::end(privilege_spellings) || (privilege->bit & allowed) == 0) {
    throw unknown_privilege(spelled);
  }
  const auto wanted = static_cast<Privilege>(privilege->bit);
  if (inquiry.is_of_columns) {
    return (with_option ? has_column_grant_options : has_column_privileges)(
        catalog, role, *object.as<RelationDefinition>(), wanted, columns);
  }
  return (with_option ? has_grant_option : has_privilege)(catalog, role, object, wanted);
}

// True if any privilege of the list is held, and NULL for an oid or column number that is not
// there.
void answer_inquiry(const PrivilegeInquiry& inquiry, const ScalarCall& call, uint32_t row,
                    VectorBuilder& out) {
  const Catalog& catalog = call.context.catalog->catalog();
  const size_t object_arg = call.args.size() - (inquiry.takes_column ? 3 : 2);
  const Oid role = object_arg == 0 ? call.context.catalog->role()
                                   : object_argument(call, 0, row, ObjectKind::Role);
  const ObjectPtr object = object_of_kind(
      *call.context.catalog, object_argument(call, object_arg, row, inquiry.kind), inquiry.kind);
  if (!object) return out.set_null(row);
  std::vector<AttributeNumber> columns;
  if (inquiry.takes_column) {
    const auto column =
        column_argument(*object->as<RelationDefinition>(), call.args[object_arg + 1], row);
    if (!column) return out.set_null(row);
    columns = {*column};
  }
  bool is_held = false;
  std::string_view list = call.args.back().string_at(row);
  do {
    const std::string_view item = ascii::take_while(list, [](char c) { return c != ','; });
    is_held |= holds_privilege(catalog, role, *object, columns, inquiry, ascii::trimmed(item));
  } while (ascii::take(list, ','));
  out.set<int8_t>(row, is_held ? 1 : 0);
}

// Every combination of an optional role and one of each list of `choices`, then the privileges.
void add_inquiry_overloads(FunctionRegistry& registry, std::string_view name,
                           const std::vector<std::vector<TypeId>>& choices,
                           const ScalarKernel& kernel) {
  std::vector<std::vector<ParamType>> lists = {{}, {TypeId::Name}, {TypeId::ObjectId}};
  for (const std::vector<TypeId>& types : choices) {
    for (const std::vector<ParamType>& start : std::exchange(lists, {})) {
      for (const TypeId type : types) lists.emplace_back(start).emplace_back(type);
    }
  }
  for (std::vector<ParamType>& params : lists) {
    params.emplace_back(TypeId::Text);
    registry.add_kernel(name, {std::move(params), TypeId::Bool}, kernel).stable();
  }
}

std::string default_acl_of(const ScalarCall& call, int8_t kind, int64_t owner_oid) {
  const Oid owner = owner_oid;
  const auto open_to_all = [owner](uint32_t bit) {
    return std::vector<AclEntry>{{public_role_oid, owner, bit}, {owner, owner, bit}};
  };
  const auto acl = [&]() -> std::vector<AclEntry> {
    switch (kind) {
      case 'r': return default_acl(ObjectKind::Table, owner);
      case 's': return default_acl(ObjectKind::Sequence, owner);
      case 'n': return default_acl(ObjectKind::Schema, owner);
      case 'd': return default_acl(ObjectKind::Database, owner);
      case 'c': return {};
      case 'f': return default_acl(ObjectKind::Routine, owner);
      case 'l':
      case 'T': return open_to_all(privilege_bit(Usage));
      case 'F':
      case 'S': return {{owner, owner, privilege_bit(Usage)}};
      case 't': return {{owner, owner, privilege_bit(Create)}};
      case 'L': return {{owner, owner, privilege_bit(Select) | privilege_bit(Update)}};
      default:
        throw SqlError(SqlState::InvalidParameterValue, "unrecognized object type: {}", kind);
    }
  };
  return acl_cell(call.context.catalog->catalog(), acl()).as(call.result).bytes();
}

Batch exploded_acl(const ScalarCall& call) {
  RowCollector rows({TypeId::ObjectId, TypeId::ObjectId, TypeId::Text, TypeId::Bool});
  const ArrayReader items(call.args[0], 0);
  for (uint32_t i = 0; i < items.size(); ++i) {
    const AclEntry entry = parse_acl_item(call.context.catalog->catalog(), items.string_at(i));
    for (const auto& [bit, letter, name] : privilege_spellings) {
      if ((entry.privileges & bit) == 0) continue;
      rows.add({entry.grantor, entry.grantee, name, (entry.grant_options & bit) != 0});
    }
  }
  return rows.batch();
}

}  // namespace

void add_privilege_functions(FunctionRegistry& registry) {
  using enum TypeId;
  for (const PrivilegeInquiry& inquiry : privilege_inquiries) {
    std::vector<std::vector<TypeId>> choices = {
        {inquiry.kind == ObjectKind::Role ? Name : Text, ObjectId}};
    if (inquiry.takes_column) choices.push_back({Text, Int2});
    add_inquiry_overloads(registry, inquiry.name, choices,
                          strict_generic_kernel(std::bind_front(answer_inquiry, inquiry)));
  }
  const Type acl = Type(AclItem).array_of();
  registry.add_scalar("acldefault", {{Char, ObjectId}, acl}, default_acl_of).stable();
  registry.add_set_function("aclexplode", {{{acl}, Record},
                                           computed_rows(exploded_acl, {{"grantor", ObjectId},
                                                                        {"grantee", ObjectId},
                                                                        {"privilege_type", Text},
                                                                        {"is_grantable", Bool}})});
}

}  // namespace asofdb
