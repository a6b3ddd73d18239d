#include "server/connection/login.h"

#include <unistd.h>

#include "catalog/access/passwords.h"
#include "protocol/scram.h"
#include "protocol/server_messages.h"
#include "server/connection/decoy_secret.h"

namespace asofdb {

namespace {

Task<void> answer_ssl_request(Wire& wire) {
  Transport& transport = wire.transport();
  wire.output() += transport.offers_tls() ? 'S' : 'N';
  co_await wire.flush();
  if (!transport.offers_tls()) co_return;
  // Bytes from before the handshake must not pass for encrypted ones.
  if (wire.unread_bytes() > 0 || !co_await transport.start_tls()) {
    throw SqlError(SqlState::ConnectionFailure, "could not start TLS");
  }
  wire.activity().update([&](ActivityStatus& status) { status.tls = transport.tls_details(); });
}

// The first packet that is no request for encryption.
Task<StartupPacket> negotiate_encryption(Wire& wire) {
  bool asked_for_ssl = false;
  bool asked_for_gss = false;
  while (true) {
    StartupPacket packet = decode_startup_packet((co_await wire.receive_startup_packet()).body);
    const bool is_ssl = packet.kind == StartupPacket::Kind::SslRequest;
    if (!is_ssl && packet.kind != StartupPacket::Kind::GssRequest) co_return packet;
    if (std::exchange(is_ssl ? asked_for_ssl : asked_for_gss, true)) {
      throw SqlError(SqlState::ProtocolViolation, "encryption was requested twice");
    }
    if (is_ssl) {
      co_await answer_ssl_request(wire);
    } else {
      wire.output() += 'N';
      co_await wire.flush();
    }
  }
}

Task<std::string_view> ask_sasl(Wire& wire, AuthenticationStep step, std::string data) {
  write_authentication(wire.output(), step, data);
  co_await wire.flush();
  const Message reply = co_await wire.receive(max_login_message_bytes);
  if (reply.type != 'p') {
    throw SqlError(SqlState::ProtocolViolation, "expected SASL response, got message type {}",
                   int{reply.type});
  }
  co_return reply.body;
}

// Every way of not having a password that works looks, to the client, like a wrong password.
ScramVerifier verifier_for(const Engine& engine, const RoleDefinition* role,
                           std::string_view user) {
  static const std::string decoy_secret = load_decoy_secret(engine.config().data_dir);
  ScramVerifier decoy = ScramVerifier::decoy(user, decoy_secret);
  if (role == nullptr || (role->valid_until && *role->valid_until < engine.clock().time_of_day()))
    return decoy;
  return ScramVerifier::from_text(role->password_verifier).value_or(std::move(decoy));
}

Task<void> check_password(Wire& wire, ScramVerifier verifier, std::string_view user) {
  ScramExchange exchange(std::move(verifier), wire.transport().certificate_hash());
  const SaslInitialResponse first = decode_sasl_initial_response(
      co_await ask_sasl(wire, AuthenticationStep::Sasl, exchange.mechanisms()));
  const std::optional<std::string> signature = exchange.finish(co_await ask_sasl(
      wire, AuthenticationStep::SaslContinue, exchange.start(first.mechanism, first.data)));
  if (!signature) {
    throw SqlError(SqlState::InvalidPassword, "password authentication failed for user \"{}\"",
                   user);
  }
  write_authentication(wire.output(), AuthenticationStep::SaslFinal, *signature);
}

// These two could read the data directory anyway.
void require_owner_or_root(Transport& transport, std::string_view user) {
  const std::optional<uid_t> peer = transport.peer_system_user();
  if (peer && (*peer == 0 || *peer == geteuid())) return;
  throw SqlError(
      SqlState::InvalidAuthorizationSpecification,
      "only the server's own system user and root may log in as \"{}\" without a password", user)
      .with_detail(peer ? fmt::format("The client runs as system user {}.", *peer)
                        : "The kernel does not say which system user the client runs as.")
      .with_hint("Have one of them set a password with ALTER ROLE, and log in with that.");
}

Task<void> authenticate(Wire& wire, Engine& engine, std::string_view user) {
  Transport& transport = wire.transport();
  if (engine.config().require_tls && transport.tls_details().version.empty()) {
    throw SqlError(SqlState::InvalidAuthorizationSpecification, "this server requires TLS")
        .with_hint("Connect with sslmode=require or stricter.");
  }
  const std::shared_ptr<const Catalog> catalog = engine.instance().catalog();
  const auto role = catalog->find_role(user);
  if (is_password_protected(*catalog) || (role && needs_password(*role))) {
    co_await check_password(wire, verifier_for(engine, role.get(), user), user);
  } else {
    require_owner_or_root(transport, user);
  }
  write_authentication(wire.output(), AuthenticationStep::Ok);
}

}  // namespace

bool is_password_protected(const Catalog& catalog) {
  return needs_password(*catalog.find<RoleDefinition>(postgres_role_oid));
}

Task<std::optional<Login>> log_in(Wire& wire, Engine& engine) {
  wire.activity().terminate_after(engine.config().login_timeout, SqlState::QueryCanceled);
  StartupPacket packet = co_await negotiate_encryption(wire);
  if (packet.kind == StartupPacket::Kind::CancelRequest) {
    engine.activities().with_process(packet.cancel_key.process_id, [&](Activity& target) {
      if (target.key().secret == packet.cancel_key.secret) target.cancel();
    });
    co_return std::nullopt;
  }
  if (packet.needs_negotiation) write_negotiate_version(wire.output(), packet.protocol_options);
  co_await authenticate(wire, engine, packet.user);
  wire.activity().terminate_after(0, SqlState::QueryCanceled);
  co_return Login{std::move(packet.user), std::move(packet.database), std::move(packet.settings)};
}

}  // namespace asofdb
