// A client's whole conversation with a server that works in memory: start-up, login, the simple and
// extended protocols, parameters and COPY data. The server's nonce is random, so SCRAM exchanges
// are also run on their own, with a fixed one.

#include <spdlog/spdlog.h>

#include "protocol/big_endian.h"
#include "protocol/client_messages.h"

#include "protocol/scram.h"
#include "server/connection/connection.h"
#include "server/engine/engine.h"
#include "server/system/session_builtins.h"
#include "tests/fuzz/harness/fuzz_target.h"

namespace asofdb::fuzz {
namespace {

using namespace std::string_literals;

// Made-up SQL could run for ever, or leave the server changed for the next input. So the first
// byte of the SQL in a Query or Parse message picks one of these.
constexpr std::string_view statements[] = {
    "",
    "SELECT $1",
    "SELECT $1::int + g, $2::text, $3::numeric[] FROM generate_series(1, 5) g",
    "SELECT 1 / (3 - g), ROW(g, 'a'), now() FROM generate_series(1, 5) g",
    "COPY sink FROM STDIN",
    "COPY sink FROM STDIN (FORMAT csv, HEADER)",
    "COPY sink FROM STDIN (FORMAT binary)",
    "COPY (VALUES (1, 'a')) TO STDOUT",
    "INSERT INTO sink VALUES ($1, $2) RETURNING *",
    "BEGIN",
    "COMMIT",
    "ROLLBACK",
    "SAVEPOINT s",
    "ROLLBACK TO s",
    "SET TimeZone = 'Asia/Tokyo'; SHOW ALL",
    "DECLARE c CURSOR FOR VALUES (1), (2), (3)",
    "FETCH 2 FROM c",
    "CLOSE ALL",
    "PREPARE s AS SELECT $1::date",
    "EXECUTE s('2024-01-02')",
    "DEALLOCATE ALL",
    "DISCARD ALL",
    "EXPLAIN SELECT $1",
    "SELEC",
    "SELECT 1",
};

// Hands over its bytes a few at a time, and then hangs up.
class ScriptedTransport final : public Transport {
 public:
  ScriptedTransport(std::string script, size_t read_bytes)
      : script_(std::move(script)), read_bytes_(read_bytes) {}

  Task<size_t> read(std::span<char> space, Cancellation*) override {
    const size_t count = script_.copy(space.data(), std::min(space.size(), read_bytes_), position_);
    position_ += count;
    co_return count;
  }
  Task<bool> write(std::string_view bytes) override {
    replies_ += bytes;
    co_return true;
  }
  std::string_view replies() const { return replies_; }

  ClientAddress peer() const override { return {}; }
  std::optional<uid_t> peer_system_user() override { return 0; }
  Task<void> finish() override { co_return; }
  bool offers_tls() const override { return false; }
  Task<bool> start_tls() override { co_return false; }
  TlsDetails tls_details() override { return {}; }
  std::string certificate_hash() override { return {}; }
  std::optional<HangUp> hang_up() override { return std::nullopt; }
  void stop_reading() override {}
  void sever() override {}

 private:
  std::string script_;
  size_t read_bytes_;
  size_t position_ = 0;
  std::string replies_;
};

std::string int16(uint16_t value) {
  std::string bytes;
  append_big_endian(bytes, value);
  return bytes;
}

std::string int32(uint32_t value) {
  std::string bytes;
  append_big_endian(bytes, value);
  return bytes;
}

std::string framed(std::string_view body) {
  return int32(body.size() + 4).append(body);
}

std::string login_of(const std::string& user, const std::string& more = "") {
  return int32(protocol_version_3_0) + "user\0"s + user + "\0database\0postgres\0"s + more + '\0';
}

void check_replies(std::string_view replies) {
  while (replies.starts_with("NN") || replies.starts_with("NR") || replies.starts_with("NE") ||
         replies.starts_with("Nv") || replies == "N") {
    replies.remove_prefix(1);  // a refusal to encrypt
  }
  while (!replies.empty()) {
    require(replies.size() >= 5, "a reply has a header");
    const size_t size = 1 + load_big_endian<uint32_t>(&replies[1]);
    require(size >= 5 && size <= replies.size(), "a reply is whole");
    const std::string_view body = replies.substr(5, size - 5);
    if (replies[0] == 'E') {
      require(body.find("\0CXX000\0"s) == std::string_view::npos,
              fmt::format("{} is no bug", body));
    }
    replies.remove_prefix(size);
  }
}

std::string converse(Engine& engine, std::string script, size_t read_bytes) {
  const auto transport = std::make_shared<ScriptedTransport>(std::move(script), read_bytes);
  sync_wait(serve_connection(engine, transport));
  check_replies(transport->replies());
  return std::string(transport->replies());
}

Engine& engine() {
  // Never destroyed, since its threads would outlive other statics.
  static Engine* const made = [] {
    spdlog::set_level(spdlog::level::off);
    auto* fresh =
        new Engine({.threads = 2, .memory_limit = 256 << 20}, FileAccess::none(), session_builtins);
    const std::string setup =
        "CREATE TABLE sink (n int, s text); CREATE ROLE ann LOGIN PASSWORD 'secret'\0"s;
    const std::string replies =
        converse(*fresh, framed(login_of("postgres")) + 'Q' + framed(setup), SIZE_MAX);
    ASOFDB_CHECK(replies.find("CREATE ROLE") != std::string::npos);
    return fresh;
  }();
  return *made;
}

std::string with_listed_sql(char type, std::string body) {
  if (type != 'Q' && type != 'P') return body;
  const size_t begin = type == 'Q' ? 0 : body.find('\0') + 1;
  const size_t end = body.find('\0', begin);
  if (end == std::string::npos) return body;
  const size_t choice = static_cast<uint8_t>(body[begin]) % std::size(statements);
  return body.replace(begin, end - begin, statements[choice]);
}

// Each message is a type and a piece. Start-up packets have type zero, type '!' stands for bytes
// that are sent with no frame, and type '*' for COPY data that outgrows the server's first buffer.
void run_conversation(Input& input) {
  constexpr size_t long_message_bytes = 20'000;
  const size_t read_bytes = 1 + input.byte() * size_t{8};
  std::string script;
  while (!input.rest().empty()) {
    char type = static_cast<char>(input.byte());
    std::string body = with_listed_sql(type, std::string(input.piece()));
    if (type == '*') {
      type = 'd';
      while (!body.empty() && body.size() < long_message_bytes &&
             script.size() < long_message_bytes)
        body += body;
    }
    if (type != 0 && type != '!') script += type;
    script += type == '!' ? body : framed(body);
  }
  converse(engine(), std::move(script), read_bytes);
}

const ScramVerifier& known_verifier() {
  static const ScramVerifier verifier = ScramVerifier::of_password("secret", "salt", 1);
  return verifier;
}

void run_scram(Input& input) {
  ScramExchange exchange(known_verifier(), input.flag() ? "hash" : "", "server");
  const std::string_view first_message = input.piece();
  const std::string_view final_message = input.piece();
  accepts([&] {
    const SaslInitialResponse first = decode_sasl_initial_response(first_message);
    exchange.start(first.mechanism, first.data);
    require(!exchange.finish(final_message), "a guess at a proof is refused");
  });
  // What CREATE ROLE does with a password.
  const std::string_view password = input.rest();
  if (!is_utf8(password)) return;
  const ScramVerifier verifier =
      ScramVerifier::from_text(password).value_or(ScramVerifier::of_password(password, "salt", 1));
  const std::optional<ScramVerifier> again = ScramVerifier::from_text(verifier.to_text());
  require(again && again->to_text() == verifier.to_text(), "a verifier reads back from its text");
}

std::string message(char type, const std::string& body = "") {
  return type + piece(body);
}

std::string query(size_t statement) {
  return message('Q', choices({statement, 0}));
}

// Parse, Describe, Bind, Describe, and Execute for two rows. No parameter is NULL.
std::string extended(size_t statement, const std::vector<Oid>& types, ValueFormat format,
                     const std::vector<std::string>& parameters) {
  std::string parse = "s\0"s + choices({statement, 0}) + int16(types.size());
  for (const Oid type : types) parse += int32(type);
  const std::string formats = int16(1) + int16(static_cast<uint16_t>(format));
  std::string bind = "c\0s\0"s + formats + int16(parameters.size());
  for (const std::string& parameter : parameters) bind += int32(parameter.size()) + parameter;
  return message('P', parse) + message('D', "Ss\0"s) + message('B', bind + formats) +
         message('D', "Pc\0"s) + message('E', "c\0"s + int32(2));
}

std::vector<std::string> conversations_after_login() {
  const std::string sync = message('S');
  const std::string done = message('c') + sync;
  std::vector<std::string> all = {
      query(9) + extended(2, {}, ValueFormat::Text, {"1", "a", "{1.5,NULL}"}) + sync +
          message('E', "c\0"s + int32(0)) + message('C', "Pc\0"s) + message('H') + query(10),
      query(4) + message('d', "1\ta\n2") + message('d', "\t\\N\n") + done,
      extended(5, {}, ValueFormat::Text, {}) + sync + message('d', "n,s\n1,\"a\"\n") + done,
      query(6) +
          message('d', "PGCOPY\n\377\r\n\0"s + int32(0) + int32(0) + int16(2) + int32(4) +
                           int32(7) + int32(1) + "a" + int16(-1)) +
          done,
      query(4) + message('*', "1\t" + std::string(100, 'a') + "\n") + done,
      query(4) + message('f', "gave up\0"s) + message('F') + message('X'),
      query(9) + query(12) + query(15) + query(16) + query(3) + query(13) + query(18) + query(19),
  };
  for (size_t statement = 1; statement < std::size(statements); ++statement) {
    all.push_back(query(statement) + extended(statement, {}, ValueFormat::Text, {}) + sync);
  }
  for (const TypeInfo& info : all_types()) {
    const std::string zeros(std::max<int>(info.length, 0), '\0');
    const std::string array =
        int32(1) + int32(0) + int32(info.oid) + int32(1) + int32(1) + int32(-1);
    all.push_back(extended(1, {info.oid}, ValueFormat::Text, {"1"}) + sync);
    all.push_back(extended(1, {info.oid}, ValueFormat::Binary, {zeros}) + sync);
    all.push_back(extended(1, {info.array_oid}, ValueFormat::Binary, {array}) + sync);
  }
  return all;
}

}  // namespace

void run(std::string_view bytes) {
  Input input(bytes);
  input.flag() ? run_scram(input) : run_conversation(input);
}

std::vector<std::string> seeds() {
  const auto sasl = [](const std::string& mechanism, const std::string& data) {
    return mechanism + '\0' + int32(data.size()) + data;
  };
  const std::string first = sasl("SCRAM-SHA-256", "n,,n=,r=client");
  const std::string proof = ",r=clientserver,p=" + std::string(43, 'A') + "=";
  const std::string settings =
      "options\0-c DateStyle=ISO,\\ DMY --search-path=\"a\",b\0TimeZone\0-8\0_pq_.x\0y\0"
      "client_encoding\0UTF8\0work_mem\0 4MB\0statement_timeout\0 1.5min\0"s;
  const std::string start = choices({0, 255});
  std::vector<std::string> seeds = {
      choices({1, 0}) + piece(first) + piece("c=biws" + proof) + known_verifier().to_text(),
      choices({1, 1}) + piece(sasl("SCRAM-SHA-256-PLUS", "p=tls-server-end-point,,n=,r=client")) +
          piece("c=cD10bHMtc2VydmVyLWVuZC1wb2ludCwsaGFzaA==" + proof) + "pässword",
      start + message(0, login_of("ann")) + message('p', first) + message('p', "c=biws" + proof),
      start + message(0, int32(80877103)) + message(0, int32(80877104)) +
          message(0, login_of("postgres", settings)) + query(14),
      start + message(0, int32(80877102) + int32(1) + int32(2)),
  };
  for (const std::string& messages : conversations_after_login()) {
    seeds.push_back(start + message(0, login_of("postgres")) + messages);
  }
  return seeds;
}

}  // namespace asofdb::fuzz
