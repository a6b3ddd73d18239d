#include "server/settings/session_settings.h"

#include "server/settings/setting_definition.h"

namespace asofdb {

namespace {

SessionValuesPtr edited(const SessionValues& values,
                        const std::function<void(SessionValues&)>& edit) {
  auto copy = std::make_shared<SessionValues>(values);
  edit(*copy);
  return copy;
}

}  // namespace

SessionValuesPtr SessionSettings::current() const {
  const std::lock_guard lock(mutex_);
  return state_.current;
}

void SessionSettings::change(bool is_local, const std::function<void(SessionValues&)>& edit) {
  const std::lock_guard lock(mutex_);
  SessionValuesPtr current = edited(*state_.current, edit);
  if (!is_local) {
    state_.lasting = state_.lasting == state_.current ? current : edited(*state_.lasting, edit);
  }
  state_.current = std::move(current);
}

SessionSettings::Mark SessionSettings::begin_transaction() {
  const std::lock_guard lock(mutex_);
  if (state_.current->mode != state_.current->default_mode) {
    state_.lasting = state_.current = edited(*state_.current, [](SessionValues& values) {
      assign_transaction_mode(values, values.default_mode);
    });
  }
  return state_;
}

void SessionSettings::commit() {
  const std::lock_guard lock(mutex_);
  state_.current = state_.lasting;
}

SessionSettings::Mark SessionSettings::mark() const {
  const std::lock_guard lock(mutex_);
  return state_;
}

void SessionSettings::restore(Mark mark) {
  const std::lock_guard lock(mutex_);
  state_ = std::move(mark);
}

void assign_transaction_mode(SessionValues& values, TransactionMode mode) {
  const auto levels = find_setting("transaction_isolation")->choice_list();
  assign_setting(values, "transaction_isolation", levels[static_cast<size_t>(mode.isolation)]);
  assign_setting(values, "transaction_read_only", mode.read_only ? "on" : "off");
  assign_setting(values, "transaction_deferrable", mode.deferrable ? "on" : "off");
}

}  // namespace asofdb
