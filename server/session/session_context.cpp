#include "server/session/session_context.h"

#include <algorithm>

#include "catalog/access/privileges.h"
#include "catalog/schema/predefined_roles.h"
#include "catalog/system_functions/catalog_names.h"
#include "common/types/object_reference.h"
#include "executor/formats/file_functions.h"
#include "server/session/admission.h"
#include "server/session/plan_cache.h"
#include "server/session/session_memory.h"
#include "server/session/virtual_table_function.h"
#include "server/settings/setting_text.h"

namespace asofdb {

namespace {

constexpr size_t named_object_bytes = 2048;

}  // namespace

SessionContext::Step::Step(SessionContext& session) : session_(session), work_(session.activity_) {
  session.work_ = &work_;
  session.restart_statement_timeout();
}

SessionContext::SessionContext(Engine& engine, Activity& activity, Client& client,
                               const Login& login)
    : engine_(engine),
      activity_(activity),
      client_(client),
      catalog_session_(engine.instance(), login.database, login.user),
      settings_(admit(engine, catalog_session_, login)) {}

std::shared_ptr<const PreparedStatement> SessionContext::statement(std::string_view name) const {
  if (auto found = statements_.find(name)) return found;
  throw SqlError(SqlState::InvalidSqlStatementName,
                 name.empty() ? "unnamed prepared statement does not exist"
                              : fmt::format("prepared statement \"{}\" does not exist", name));
}

void SessionContext::add_statement(std::string_view name,
                                   std::shared_ptr<PreparedStatement> statement) {
  if (statements_.find(name)) {
    throw SqlError(SqlState::DuplicatePreparedStatement, "prepared statement \"{}\" already exists",
                   name);
  }
  // An unnamed statement seldom runs twice, so a generic plan for it would usually be wasted.
  const bool tries_custom_plans = name.empty() || !statement->description.parameter_types.empty();
  statement->plan_cache =
      std::make_shared<PlanCache>(engine_.named_object_memory(), tries_custom_plans);
  if (!name.empty()) {
    // A long text carries its own charge.
    move_text_charge(statement->sql, engine_.named_object_memory());
    const std::string& sql = *statement->sql;
    const auto charge = std::make_shared<MemoryCharge>(engine_.named_object_memory());
    charge->add(named_object_bytes + (sql.size() > long_sql_bytes ? 0 : SqlMemory(sql).kept_bytes));
    statement = with_charge(std::move(statement), charge);
  }
  statements_.put(name, std::move(statement));
}

void SessionContext::add_portal(std::string_view name, std::shared_ptr<Portal> portal) {
  if (!name.empty()) {
    move_text_charge(portal->source->sql, engine_.named_object_memory());
    size_t bytes = 4 * named_object_bytes;
    for (const Value& value : portal->parameters) bytes += sizeof(value) + value.bytes().size();
    if (portal->outcome && portal->outcome->rows) bytes += portal->outcome->rows->held_bytes();
    portal->charge = MemoryCharge(engine_.named_object_memory());
    portal->charge.add(bytes);
  }
  portals_.add(name, std::move(portal));
}

void SessionContext::begin_work(std::shared_ptr<const std::string> sql) {
  sql_ = std::move(sql);
  statement_start_ = engine_.clock().time_of_day();
  transactions_.ensure_started();
  auto shown = sql_->size() <= long_sql_bytes
                   ? sql_
                   : std::make_shared<const std::string>(whole_characters(*sql_, long_sql_bytes));
  activity_.update([&](ActivityStatus& status) {
    status.is_active = true;
    status.query = std::move(shown);
    status.query_start = status.state_change = statement_start_;
    status.transaction_start = transactions_.start_time();
  });
}

void SessionContext::restart_statement_timeout() {
  work_->set_timeout(settings_.current()->statement_timeout_ms);
}

StatementScope SessionContext::begin_statement() {
  transactions_.transaction().begin_statement(*settings_.current());
  return current_scope();
}

StatementScope SessionContext::current_scope() {
  // A plan from before the first seed would draw random numbers on several workers.
  if (random_.is_seeded() && !std::exchange(are_plans_seeded_, true)) {
    for (const auto& [name, statement] : statements_.all()) statement->plan_cache->discard();
  }
  const SessionValuesPtr values = settings_with_enums();
  const std::shared_ptr<CatalogContext>& catalog = transactions_.transaction().context();
  StatementScope scope{values,
                       catalog,
                       {*values, transactions_.start_time(), statement_start_, &cancellation(),
                        catalog.get(), this, values->ctype}};
  scope.functions.clock = &engine_.clock();
  return scope;
}

BindContext SessionContext::bind_context(const StatementScope& scope) {
  const auto show = [this](const std::weak_ptr<const CopyProgress>& progress) {
    activity().update([&](ActivityStatus& status) { status.file_scan = progress; });
  };
  const auto post = [this](const SqlError& notice) { post_notice(notice); };
  return {transactions_.transaction(), engine_.functions(), scope.functions,
          file_function_binder(files(FileUse::Read), engine_.scheduler(),
                               scope.functions.cancellation, show, post),
          virtual_table_function};
}

SessionValuesPtr SessionContext::settings_with_enums() {
  SessionValuesPtr current = settings_.current();
  std::shared_ptr<const EnumTypes> enums = transactions_.catalog()->enums();
  if (!enums) return current;
  if (without_enums_ != current || with_enums_->enums != enums) {
    auto copy = std::make_shared<SessionValues>(*current);
    copy->enums = std::move(enums);
    with_enums_ = std::move(copy);
    without_enums_ = std::move(current);
  }
  return with_enums_;
}

SessionValuesPtr SessionContext::settings_for(std::span<const Type> types) {
  SessionValuesPtr current = settings_with_enums();
  if (std::ranges::none_of(types, refers_to_objects)) return current;
  const NameScope scope{catalog_session_.database(), current->current_user(),
                        catalog_session_.temporary_schema(), current->search_path};
  auto named = std::make_shared<SessionValues>(*current);
  named->object_names = lasting_catalog_names(transactions_.catalog(), scope, engine_.functions());
  return named;
}

SessionValuesPtr SessionContext::settings_for(std::span<const Field> fields) {
  std::vector<Type> types;
  for (const Field& field : fields) types.push_back(field.type);
  return settings_for(types);
}

LockWait SessionContext::lock_wait() {
  return {&cancellation(), settings_.current()->lock_timeout_ms};
}

const FileAccess& SessionContext::files(FileUse use) {
  static const FileAccess no_files = FileAccess::none();
  const Oid needed = use == FileUse::Read ? predefined_role::read_server_files
                                          : predefined_role::write_server_files;
  const Oid role = settings_.current()->current_user();
  return has_rights_of(*transactions_.catalog(), role, needed) ? engine_.files() : no_files;
}

void SessionContext::notify(Severity severity, const SqlError& notice) {
  if (severity >= settings_.current()->min_client_severity) client_.notify(severity, notice);
}

void SessionContext::send_pending_notices() {
  for (const SqlError& notice : pending_notices_.take()) {
    notify(notice.state() == SqlState::Warning ? Severity::Warning : Severity::Notice, notice);
  }
}

}  // namespace asofdb
