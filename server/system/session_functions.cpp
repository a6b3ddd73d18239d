#include "server/system/session_functions.h"

#include "catalog/access/privileges.h"
#include "catalog/schema/predefined_roles.h"
#include "common/types/nested/array.h"
#include "common/types/text_form.h"
#include "functions/registry/function_registry.h"
#include "server/session/session_context.h"
#include "server/settings/setting_changes.h"
#include "server/settings/setting_definition.h"

namespace asofdb {

namespace {

using OptionalText = std::optional<std::string>;

SessionContext& session_of(const ScalarCall& call) {
  return *call.context.session;
}
const CatalogContext& names_of(const ScalarCall& call) {
  return *call.context.catalog;
}

OptionalText name_of(const ScalarCall& call, Oid oid) {
  const ObjectPtr object = names_of(call).catalog().find(oid);
  return object ? OptionalText(object->name) : std::nullopt;
}

OptionalText current_schema_name(const ScalarCall& call) {
  const std::vector<Oid> schemas = names_of(call).search_schemas(false);
  return schemas.empty() ? std::nullopt : name_of(call, schemas[0]);
}

std::string current_schema_names(const ScalarCall& call, bool with_implicit) {
  ArrayWriter names(TypeId::Name);
  for (const Oid schema : names_of(call).search_schemas(with_implicit)) {
    if (const OptionalText name = name_of(call, schema)) names.add_string(*name);
  }
  return std::string(names.finish());
}

void add_identity_functions(FunctionRegistry& registry) {
  const Signature gives_name{{}, TypeId::Name};
  const auto current_user = [](const ScalarCall& call) {
    return name_of(call, names_of(call).role());
  };
  const auto session_user = [](const ScalarCall& call) {
    return name_of(call, session_of(call).settings().current()->session_user);
  };
  const auto database = [](const ScalarCall& call) {
    return name_of(call, names_of(call).database());
  };
  registry.add_scalar("current_user", gives_name, current_user).stable();
  registry.add_scalar("session_user", gives_name, session_user).stable();
  registry.add_scalar("current_database", gives_name, database).stable();
  registry.add_scalar("current_schema", gives_name, current_schema_name).stable();
  registry
      .add_scalar("current_schemas", {{TypeId::Bool}, Type(TypeId::Name).array_of()},
                  current_schema_names)
      .stable();
}

OptionalText current_setting(const ScalarCall& call, std::string_view name, bool may_be_missing) {
  const SessionValuesPtr values = session_of(call).settings().current();
  if (may_be_missing && !setting_text(*values, name)) return std::nullopt;
  return std::string(require_setting_text(*values, name));
}

void set_config(const ScalarCall& call, uint32_t row, VectorBuilder& out) {
  if (call.args[0].is_null(row)) {
    throw SqlError(SqlState::NullValueNotAllowed, "SET requires parameter name");
  }
  const std::string_view name = call.args[0].string_at(row);
  std::optional<std::string_view> text;
  if (!call.args[1].is_null(row)) text = call.args[1].string_at(row);
  const bool is_local = !call.args[2].is_null(row) && call.args[2].at<int8_t>(row) != 0;
  SessionContext& session = session_of(call);
  set_setting(session.settings(), name, text, is_local,
              {names_of(call).catalog(), session.login_role()});
  out.set_string(row, *current_setting(call, name, false));
}

void add_setting_functions(FunctionRegistry& registry) {
  registry.add_scalar("current_setting", current_setting)
      .stable()
      .reads(SharedState::Settings)
      .with_defaults({Value::boolean(false)});
  registry
      .add_kernel("set_config", {{TypeId::Text, TypeId::Text, TypeId::Bool}, TypeId::Text},
                  generic_kernel(set_config))
      .accepts_nulls()
      .changes(SharedState::Settings);
}

// False if no session has that number.
bool signal_session(const ScalarCall& call, int32_t process_id, bool terminates) {
  const Catalog& catalog = names_of(call).catalog();
  const Oid role = names_of(call).role();
  bool is_session = false;
  session_of(call).engine().activities().with_process(process_id, [&](Activity& target) {
    const Oid user = target.status().user;
    is_session = user != 0;
    if (!is_session) return;
    if (is_superuser(catalog, user)) require_superuser(catalog, role, "stop a superuser's session");
    if (!has_rights_of(catalog, role, user) &&
        !has_rights_of(catalog, role, predefined_role::signal_backend)) {
      throw SqlError(SqlState::InsufficientPrivilege,
                     "must be a member of the role whose session is being stopped");
    }
    terminates ? target.terminate(admin_shutdown()) : target.cancel();
  });
  return is_session;
}

void add_address_functions(FunctionRegistry& registry, std::string_view end,
                           std::string ClientAddress::* host, int ClientAddress::* port) {
  const auto address = [host](const ScalarCall& call) {
    return Vector::constant(address_value(session_of(call).activity().status().client.*host),
                            call.size);
  };
  const auto port_number = [port](const ScalarCall& call) {
    const int32_t number = session_of(call).activity().status().client.*port;
    return number < 0 ? std::nullopt : std::optional(number);
  };
  registry.add_kernel(fmt::format("inet_{}_addr", end), {{}, TypeId::Inet}, address).stable();
  registry.add_scalar(fmt::format("inet_{}_port", end), port_number).stable();
}

void add_server_functions(FunctionRegistry& registry) {
  const auto version = [] {
    return std::string_view("PostgreSQL 15.0 (AsofDB " ASOFDB_VERSION "), 64-bit");
  };
  const auto process_id = [](const ScalarCall& call) {
    return session_of(call).activity().key().process_id;
  };
  const auto start_time = [](const ScalarCall& call) {
    return session_of(call).engine().start_time();
  };
  const auto cancel = [](const ScalarCall& call, int32_t target) {
    return signal_session(call, target, false);
  };
  const auto terminate = [](const ScalarCall& call, int32_t target) {
    return signal_session(call, target, true);
  };
  registry.add_scalar("version", version).stable();
  registry.add_scalar("pg_backend_pid", process_id).stable();
  registry.add_scalar("pg_postmaster_start_time", {{}, TypeId::TimestampTz}, start_time).stable();
  registry.add_scalar("pg_cancel_backend", cancel).changes(SharedState::Sessions);
  registry.add_scalar("pg_terminate_backend", terminate).changes(SharedState::Sessions);
  registry.add_scalar("pg_is_in_recovery", [] { return false; }).stable();
}

int8_t set_seed(const ScalarCall& call, double seed) {
  if (!(seed >= -1 && seed <= 1)) {
    throw SqlError(SqlState::InvalidParameterValue,
                   "setseed parameter {:g} is out of allowed range [-1,1]", seed);
  }
  session_of(call).random().seed(seed);
  return 0;
}

bool is_seeded(const FunctionContext& context) {
  return context.session != nullptr && context.session->random().is_seeded();
}

// Once a session is seeded, random() has a side effect, and so runs in the order of the rows.
void add_random_functions(FunctionRegistry& registry) {
  registry.add_scalar("setseed", {{TypeId::Float8}, TypeId::Void}, set_seed)
      .changes(SharedState::Random);
  const ScalarKernel unseeded = registry.scalars().find("random")->second[0].function.kernel;
  const auto draw = [unseeded](const ScalarCall& call) {
    if (!is_seeded(call.context)) return unseeded(call);
    VectorBuilder out(call.result, call.size);
    session_of(call).random().fill({out.values<double>(), call.size});
    return out.finish();
  };
  registry.add_kernel("random", {{}, TypeId::Float8}, draw)
      .volatile_per_row()
      .reads(SharedState::Random)
      .never_fails()
      .on_bind([](BoundCall& call, ScalarFunction& function) {
        function.changes_state = is_seeded(call.context.function_context);
      });
}

}  // namespace

void add_session_functions(FunctionRegistry& registry) {
  add_identity_functions(registry);
  add_setting_functions(registry);
  add_server_functions(registry);
  add_random_functions(registry);
  add_address_functions(registry, "client", &ClientAddress::host, &ClientAddress::port);
  add_address_functions(registry, "server", &ClientAddress::server_host,
                        &ClientAddress::server_port);
}

Value address_value(const std::string& host) {
  return host.empty() ? Value::null(TypeId::Inet) : parse_value(host, TypeId::Inet, {});
}

}  // namespace asofdb
