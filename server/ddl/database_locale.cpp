#include "server/ddl/database_locale.h"

#include <optional>
#include <string>

#include "common/types/ascii.h"
#include "server/ddl/option_text.h"

namespace asofdb {
namespace {

// Nothing for an option that is absent or DEFAULT.
std::optional<std::string> locale_option(const NodeList& options, std::string_view name) {
  for (const pg::Node& node : options) {
    const pg::DefElem& option = node.def_elem();
    if (option.defname() == name && option.has_arg()) return option_text(option);
  }
  return std::nullopt;
}

std::string checked_locale_name(const std::string& name) {
  if (const std::optional<Locale> locale = find_locale(name)) return locale->name;
  throw SqlError(SqlState::WrongObjectType, "invalid locale name: \"{}\"", name)
      .with_hint(
          "Name a language and a country, as in \"en_US.UTF-8\". The encoding must be UTF-8. "
          "ICU's own names go in ICU_LOCALE.");
}

bool names_icu(const std::string& provider) {
  const std::string name = ascii::lowered(provider);
  if (name == "icu" || name == "libc") return name == "icu";
  throw SqlError(SqlState::InvalidObjectDefinition, "unrecognized locale provider: {}", provider);
}

void choose_icu_locale(DatabaseDefinition& database, const NodeList& options) {
  const std::optional<std::string> provider = locale_option(options, "locale_provider");
  const std::optional<std::string> name = locale_option(options, "icu_locale");
  if (!(provider ? names_icu(*provider) : database.icu_locale.has_value())) {
    if (name) {
      throw SqlError(SqlState::InvalidObjectDefinition,
                     "ICU locale cannot be specified unless locale provider is ICU");
    }
    database.icu_locale.reset();
    return;
  }
  if (name) database.icu_locale = name;
  if (!database.icu_locale) {
    throw SqlError(SqlState::InvalidParameterValue, "ICU locale must be specified");
  }
}

}  // namespace

void choose_locale(DatabaseDefinition& database, const DatabaseDefinition* model,
                   const NodeList& options) {
  if (model) {
    database.lc_collate = model->lc_collate;
    database.lc_ctype = model->lc_ctype;
    database.icu_locale = model->icu_locale;
  }
  // LC_COLLATE and LC_CTYPE override LOCALE, wherever they stand.
  for (const std::string_view option : {"locale", "lc_collate", "lc_ctype"}) {
    const std::optional<std::string> name = locale_option(options, option);
    if (name && option != "lc_ctype") database.lc_collate = checked_locale_name(*name);
    if (name && option != "lc_collate") database.lc_ctype = checked_locale_name(*name);
  }
  choose_icu_locale(database, options);
  // Fails now if ICU cannot open it, rather than in every statement later.
  database.locale().collator();
}

}  // namespace asofdb
