#include "server/connection/connection.h"

#include <spdlog/spdlog.h>

#include "protocol/server_messages.h"
#include "server/connection/login.h"
#include "server/connection/wire_client.h"
#include "transaction/notify/notification_hub.h"

namespace asofdb {

namespace {

// The protocol's states after login: ready for a message, or skipping to a Sync after an error.
class Conversation {
 public:
  Conversation(Wire& wire, Session& session, Scheduler& scheduler)
      : wire_(wire), session_(session), scheduler_(scheduler) {}

  // Returns at Terminate, and throws the reason for any other ending.
  Task<void> run() {
    co_await send_ready();
    while (true) {
      std::optional<Message> message = wire_.buffered_message();
      if (!message) {
        Inbox* const inbox = session_.inbox();
        co_await (inbox != nullptr ? read_or_notify(*inbox) : wire_.read_more());
        continue;
      }
      const char type = message->type;
      if (type == 'X') co_return;
      check_known(type);
      if (type == 'S') is_skipping_ = false;
      if (is_skipping_) continue;

      const bool ends_cycle = type == 'Q' || type == 'S' || type == 'F';
      std::exception_ptr failure;
      try {
        co_await handle(*message);
      } catch (...) {
        failure = std::current_exception();
      }
      if (failure) co_await report(to_sql_error(failure));
      if (ends_cycle) {
        co_await send_ready();
      } else if (failure || type == 'H' || wire_.is_output_full()) {
        is_skipping_ = failure != nullptr;
        co_await wire_.flush();
      }
    }
  }

 private:
  void check_known(char type) {
    if (std::string_view("QPBDECHSFdcf").find(type) != std::string_view::npos) return;
    wire_.give_up({SqlState::ProtocolViolation, "invalid frontend message type {}",
                   static_cast<uint8_t>(type)});
  }

  Task<void> handle(Message message) {
    co_await YieldPoint{scheduler_};
    switch (message.type) {
      case 'Q': co_await session_.run(decode_text_message(message.body)); break;
      case 'P':
        co_await session_.prepare(decode_parse(message.body));
        write_signal(wire_.output(), Signal::ParseComplete);
        break;
      case 'B':
        co_await session_.bind(decode_bind(message.body));
        write_signal(wire_.output(), Signal::BindComplete);
        break;
      case 'D': {
        const TargetMessage target = decode_target(message.body);
        write_description(co_await session_.describe(target), target.is_portal);
        break;
      }
      case 'E': co_await session_.execute(decode_execute(message.body)); break;
      case 'C':
        co_await session_.close(decode_target(message.body));
        write_signal(wire_.output(), Signal::CloseComplete);
        break;
      case 'H': decode_empty_message(message.body); break;
      case 'S':
        decode_empty_message(message.body);
        co_await session_.sync();
        break;
      case 'F': throw unsupported("the FunctionCall message");
      default: break;  // what is left of a COPY that failed
    }
  }

  void write_description(const ResultShape& shape, bool is_portal) {
    if (!is_portal) write_parameter_description(wire_.output(), shape.parameter_types);
    if (shape.fields) {
      write_row_description(wire_.output(), *shape.fields, shape.formats);
    } else {
      write_signal(wire_.output(), Signal::NoData);
    }
  }

  Task<void> report(SqlError error) {
    if (const SqlError* reason = wire_.activity().termination()) {
      session_.log_failure(*reason);
      throw SqlError(*reason);
    }
    write_report(wire_.output(), Severity::Error, error, session_.failed_sql());
    co_await session_.recover(error);
  }

  Task<void> send_ready() {
    const TransactionStatus status = session_.become_idle();
    if (Inbox* const inbox = session_.inbox()) co_await write_notifications(*inbox);
    write_ready(wire_.output(), status);
    co_await wire_.flush();
  }

  // Only those that are there now, so that a busy channel cannot starve the client's own requests.
  Task<void> write_notifications(Inbox& inbox) {
    for (const NotificationPtr& sent : inbox.take()) {
      write_notification(wire_.output(), sent->process_id, sent->channel, sent->payload);
      if (wire_.is_output_full()) co_await wire_.flush();
    }
  }

  // Returns when input has come, or notifications have been sent.
  Task<void> read_or_notify(Inbox& inbox) {
    Cancellation is_notified;
    try {
      const Inbox::Watch watch(inbox, [&is_notified] {
        is_notified.cancel({SqlState::QueryCanceled, "a notification has come"});
      });
      co_await wire_.read_more(&is_notified);
      co_return;
    } catch (const SqlError&) {
      if (wire_.activity().termination() != nullptr) throw;
    }
    co_await write_notifications(inbox);
    co_await wire_.flush();
  }

  Wire& wire_;
  Session& session_;
  Scheduler& scheduler_;
  bool is_skipping_ = false;
};

void log_ending(Engine& engine, const ClientAddress& peer, const SqlError& reason,
                const std::optional<Session>& session) {
  const bool is_routine =
      reason.state() == SqlState::ConnectionFailure || reason.state() == SqlState::AdminShutdown;
  if (!is_routine && !session) ++engine.counters().refused_logins;
  spdlog::log(is_routine ? spdlog::level::debug : spdlog::level::warn,
              "{}connection from {} ended: {}", session ? session->log_label() + ": " : "",
              peer.host, reason.message());
}

}  // namespace

Task<void> serve_connection(Engine& engine, std::shared_ptr<Transport> transport) {
  Activity activity(engine.activities(), transport.get(), transport->peer());
  Wire wire(*transport, activity, engine.memory());
  WireClient client(wire);
  std::optional<Session> session;
  std::optional<SqlError> ending;
  try {
    if (const std::optional<Login> login = co_await log_in(wire, engine)) {
      session.emplace(engine, activity, client, *login);
      session->report_settings();
      write_cancel_key(wire.output(), activity.key());
      co_await Conversation(wire, *session, engine.scheduler()).run();
    }
  } catch (...) {
    ending = to_sql_error(std::current_exception());
  }
  if (ending) log_ending(engine, transport->peer(), *ending, session);
  if (session) co_await session->end();
  session.reset();
  // This bounds the wait for a client that does not read.
  activity.terminate(ending.value_or(SqlError(SqlState::ConnectionFailure, "the client has left")));
  if (ending && ending->state() != SqlState::ConnectionFailure) {
    write_report(wire.output(), Severity::Fatal, *ending);
    co_await transport->write(wire.output());
  }
  co_await transport->finish();
}

}  // namespace asofdb
