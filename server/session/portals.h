#pragma once

#include "server/session/named_objects.h"
#include "server/session/prepared_statement.h"

namespace asofdb {

// A statement with its parameters, made by Bind or by DECLARE.
struct Portal {
  std::shared_ptr<const PreparedStatement> source;
  std::vector<Value> parameters;
  std::vector<ValueFormat> formats;  // one for each field, or none for all text
  std::optional<Outcome> outcome;    // once it has started
  // WITH HOLD. Its query reads an immutable snapshot, so it can go on after the commit.
  bool is_held = false;
  bool is_binary = false;
  int64_t creation_time = 0;
  uint64_t serial = 0;
  MemoryCharge charge;
};

// A session's portals, which share one namespace with its cursors.
class Portals {
 public:
  // Throws 34000. `kind` is "portal" or "cursor", whichever the client called it.
  std::shared_ptr<Portal> get(std::string_view name, std::string_view kind) const;
  // Throws 42P03 if the name is taken.
  void require_free(std::string_view name) const;
  void add(std::string_view name, std::shared_ptr<Portal> portal);
  const NamedObjects<Portal>& named() const { return portals_; }

  // Portals made from now on have this serial number or a greater one.
  uint64_t next_serial() const { return next_serial_; }

  // Before a commit. Throws what the query of a new WITH HOLD cursor does.
  Task<void> prepare_to_hold();

  // These stop the portals' queries, and never throw.
  Task<void> close(std::string_view name);
  Task<void> close_since(uint64_t serial);
  Task<void> close_unheld();

 private:
  Task<void> close_if(std::function<bool(const Portal&)> matches);

  NamedObjects<Portal> portals_;
  uint64_t next_serial_ = 0;
};

}  // namespace asofdb
