#include "catalog/system/acl_text.h"

#include <algorithm>

#include "catalog/system/system_table.h"
#include "common/error.h"
#include "common/types/ascii.h"
#include "functions/strings/quoting.h"

namespace asofdb {
namespace {

bool is_bare_in_acl(char c) {
  return ascii::is_alphanumeric(c) || c == '_';
}

std::string acl_role_name(const Catalog& catalog, Oid oid) {
  if (oid == public_role_oid) return "";
  const ObjectPtr role = catalog.find(oid);
  if (!role) return std::to_string(oid);
  return std::ranges::all_of(role->name, is_bare_in_acl) ? role->name
                                                         : quote_identifier(role->name);
}

Oid take_acl_role(const Catalog& catalog, std::string_view& text) {
  std::string name(ascii::take_while(text, is_bare_in_acl));
  while (ascii::take(text, '"')) {
    name += ascii::take_while(text, [](char c) { return c != '"'; });
    if (ascii::take(text, '"') && text.starts_with('"')) name += '"';
  }
  if (name.empty()) return public_role_oid;
  if (const auto role = catalog.find_role(name)) return role->oid;
  throw SqlError(SqlState::UndefinedObject, "role \"{}\" does not exist", name);
}

}  // namespace

RowCell acl_cell(const Catalog& catalog, const std::optional<std::vector<AclEntry>>& acl) {
  if (!acl) return {};
  std::vector<RowCell> items;
  for (const AclEntry& entry : *acl) {
    std::string item = acl_role_name(catalog, entry.grantee) + "=";
    for (const PrivilegeSpelling& privilege : privilege_spellings) {
      if ((entry.privileges & privilege.bit) != 0) item += privilege.letter;
      if ((entry.grant_options & privilege.bit) != 0) item += '*';
    }
    items.emplace_back(item + "/" + acl_role_name(catalog, entry.grantor));
  }
  return array_cell(Type(TypeId::AclItem).array_of(), items);
}

AclEntry parse_acl_item(const Catalog& catalog, std::string_view text) {
  const SqlError invalid(SqlState::InvalidTextRepresentation, "invalid aclitem: \"{}\"", text);
  AclEntry entry{.grantee = take_acl_role(catalog, text)};
  if (!ascii::take(text, '=')) throw SqlError(invalid);
  while (!ascii::take(text, '/')) {
    const auto* privilege = std::ranges::find(privilege_spellings, text.empty() ? '\0' : text[0],
                                              &PrivilegeSpelling::letter);
    if (privilege == std::end(privilege_spellings)) throw SqlError(invalid);
    text.remove_prefix(1);
    entry.privileges |= privilege->bit;
    if (ascii::take(text, '*')) entry.grant_options |= privilege->bit;
  }
  entry.grantor = take_acl_role(catalog, text);
  return entry;
}

}  // namespace asofdb
