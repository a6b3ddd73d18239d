#include "protocol/scram.h"

#include <gtest/gtest.h>

#include "common/error.h"
#include "protocol/sasl_prep.h"

namespace asofdb {
namespace {

// The example of RFC 7677, with the salt and the server's nonce as bytes.
const std::string example_salt = "\x5b\x6d\x99\x68\x9d\x12\x35\x8e\xec\xa0\x4b\x14\x12\x36\xfa\x81";
const std::string example_server_nonce = "%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0";
const std::string client_first = "n,,n=user,r=rOprNGfwEbeRWgbNEkqO";
const std::string both_nonces = "rOprNGfwEbeRWgbNEkqO" + example_server_nonce;
const std::string proof = ",p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=";
const std::string client_final = "c=biws,r=" + both_nonces + proof;

ScramExchange example_exchange(std::string_view password, std::string certificate_hash = "") {
  return {ScramVerifier::of_password(password, example_salt), std::move(certificate_hash),
          example_server_nonce};
}

std::string refusal_of(ScramExchange exchange, std::string_view mechanism, std::string_view first,
                       std::string_view last) {
  try {
    exchange.start(mechanism, first);
    return exchange.finish(last) ? "accepted" : "wrong password";
  } catch (const SqlError& error) {
    return sql_state_code(error.state());
  }
}

TEST(Scram, FollowsTheRfcsExample) {
  ScramExchange exchange = example_exchange("pencil");
  EXPECT_EQ(exchange.start("SCRAM-SHA-256", client_first),
            "r=" + both_nonces + ",s=W22ZaJ0SNY7soEsUEjb6gQ==,i=4096");
  EXPECT_EQ(exchange.finish(client_final), "v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=");
  EXPECT_EQ(refusal_of(example_exchange("pen"), "SCRAM-SHA-256", client_first, client_final),
            "wrong password");
}

TEST(Scram, RefusesBadMessages) {
  struct Case {
    std::string hash, mechanism, first, last, state;
  };
  const std::string plain = "SCRAM-SHA-256";
  const std::string plus = "SCRAM-SHA-256-PLUS";
  const std::string bound_first = "p=tls-server-end-point" + client_first.substr(1);
  const Case cases[] = {
      {"", "PLAIN", client_first, client_final, "08P01"},
      {"", plus, bound_first, client_final, "08P01"},
      {"hash", plus, client_first, client_final, "08P01"},
      {"hash", plain, bound_first, client_final, "08P01"},
      {"hash", plain, "y" + client_first.substr(1), client_final, "28000"},
      {"hash", plus, bound_first, client_final, "28000"},
      {"", plain, "", client_final, "08P01"},
      {"", plain, "n,,n=user", client_final, "08P01"},
      {"", plain, "n,a=other,n=,r=x", client_final, "0A000"},
      {"", plain, client_first, "c=biws,r=other" + proof, "08P01"},
      {"", plain, client_first, "c=biws,r=" + both_nonces, "08P01"},
      {"", plain, client_first, "c=biws,r=" + both_nonces + ",p=AAAA", "08P01"},
  };
  for (const Case& bad : cases) {
    EXPECT_EQ(refusal_of(example_exchange("pencil", bad.hash), bad.mechanism, bad.first, bad.last),
              bad.state)
        << bad.mechanism << ' ' << bad.first << ' ' << bad.last;
  }
}

TEST(Scram, OnlyWholeVerifiersAreRead) {
  const std::string text = ScramVerifier::of_password("pencil").to_text();
  EXPECT_EQ(ScramVerifier::from_text(text)->to_text(), text);
  for (size_t size = 0; size < text.size(); ++size) {
    EXPECT_FALSE(ScramVerifier::from_text(text.substr(0, size))) << size;
  }
}

// The examples of RFC 4013. The last two are errors there.
TEST(Scram, PreparesPasswords) {
  EXPECT_EQ(sasl_prep("I\u00adX"), "IX");
  EXPECT_EQ(sasl_prep("\u2168"), "IX");
  EXPECT_EQ(sasl_prep("\u00aa\a"), "\u00aa\a");
  EXPECT_EQ(sasl_prep("\u06271"), "\u06271");
}

}  // namespace
}  // namespace asofdb
