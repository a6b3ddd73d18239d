#include "server/session/portals.h"

namespace asofdb {

std::shared_ptr<Portal> Portals::get(std::string_view name, std::string_view kind) const {
  if (auto portal = portals_.find(name)) return portal;
  throw SqlError(SqlState::InvalidCursorName, "{} \"{}\" does not exist", kind, name);
}

void Portals::require_free(std::string_view name) const {
  if (!portals_.find(name)) return;
  throw SqlError(SqlState::DuplicateCursor, "cursor \"{}\" already exists", name);
}

void Portals::add(std::string_view name, std::shared_ptr<Portal> portal) {
  portal->serial = next_serial_++;
  portals_.put(name, std::move(portal));
}

Task<void> Portals::prepare_to_hold() {
  for (const auto& [name, portal] : portals_.all()) {
    if (portal->is_held) co_await portal->outcome->rows->prepare_to_hold();
  }
}

Task<void> Portals::close(std::string_view name) {
  return close_if(
      [target = portals_.find(name).get()](const Portal& portal) { return &portal == target; });
}

Task<void> Portals::close_since(uint64_t serial) {
  return close_if([serial](const Portal& portal) { return portal.serial >= serial; });
}

Task<void> Portals::close_unheld() {
  return close_if([](const Portal& portal) { return !portal.is_held; });
}

Task<void> Portals::close_if(std::function<bool(const Portal&)> matches) {
  for (const auto& [name, portal] : portals_.all()) {
    const std::optional<Outcome>& outcome = portal->outcome;
    if (matches(*portal) && outcome && outcome->rows && !outcome->borrows_rows) {
      co_await outcome->rows->close();
    }
  }
  portals_.erase_if([&](const std::string&, const Portal& portal) { return matches(portal); });
}

}  // namespace asofdb
