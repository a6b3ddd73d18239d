#include <gtest/gtest.h>

#include "tests/unit/executor_formats/harness.h"

namespace asofdb::formats_test {
namespace {

TEST(ReadJson, GivesOneResultHoweverTheRecordsAreLaidOut) {
  const std::string first = R"({"at":"2025-01-07T00:00:00Z","px":9.5,"s":"a}\"["})";
  const std::string second = R"({ "s" : "\u00e9", "px" : 1e1, "\u0061t" : null })";
  const std::string saved[] = {
      first + "\n" + second + "\n",
      "\xef\xbb\xbf" + first + "\r\n\r\n" + second,
      first + second,
      "[" + first + "," + second + "]",
      "[\n  " + first + ",\n  " + second + "\n]\n",
      "\x1e" + first + "\n\x1e" + second + "\n",
  };
  for (const std::string& bytes : saved) {
    EXPECT_EQ(read_text_file("read_json", bytes),
              "at timestamptz, px float8, s text\n2025-01-07 00:00:00+00|9.5|a}\"[\n~|10|é\n")
        << bytes;
  }
}

TEST(ReadJson, TypesColumnsByTheirValues) {
  const std::tuple<std::string, NamedTexts, std::string> cases[] = {
      {R"({"a":1}{}{"b":true,"a":2})", {}, "a int8, b bool\n1|~\n~|~\n2|t\n"},
      {R"({"a":[1,{"x":2}],"b":{"y":1.50}}{"a":"s","b":null})",
       {},
       "a jsonb, b jsonb\n[1, {\"x\": 2}]|{\"y\": 1.50}\n\"s\"|~\n"},
      {R"({"a":"12","b":"true","c":"","d":"NA"})",
       {},
       "a text, b text, c text, d text\n12|true||NA\n"},
      {R"({"a":1.5}{"a":"2.5"}{"a":"n/a"}{"a":NaN}{"a":"-Infinity"}{"a":12e3})",
       {},
       "a float8\n1.5\n2.5\n~\nNaN\n-Infinity\n12000\n"},
      {R"({"a":18446744073709551616,"b":1700000000.123456789})",
       {},
       "a numeric, b numeric\n18446744073709551616|1700000000.123456789\n"},
      {R"({"a":1}{"a":"x"})", {}, "a text\n1\nx\n"},
      {R"({"t":"2025-01-07 00:00:00.000000001"})",
       {},
       "t timestamp\n2025-01-07 00:00:00.000000001\n"},
      {R"({"a":"9.50","b":"x"})",
       {{"types", "a numeric, b jsonb"}},
       "a numeric, b jsonb\n9.50|\"x\"\n"},
      {R"({"a":1,"A":2,"":3})", {}, "a int8, A int8, column3 int8\n1|2|3\n"},
      {"{\"a\":\"\xe9\"}", {{"encoding", "latin1"}}, "a text\né\n"},
  };
  for (const auto& [bytes, options, expected] : cases) {
    EXPECT_EQ(read_text_file("read_json", bytes, options), expected) << bytes;
  }
}

TEST(ReadJson, NamesTheLineOfWhatIsBroken) {
  const std::pair<std::string, std::string> refusals[] = {
      {"{\"a\":1\n{\"a\":2}\n{\"a\":3}\n", "22P02"},
      {"{\"a\":\"x\n{\"a\":2}\n", "22P02"},
      {"{\"a\":", "22P02"},
      {"{\"a\":tru}", "22P02"},
      {"{\"a\" 1}", "22P02"},
      {"{\"a\":1,}", "22P02"},
      {"{'a':1}", "22P02"},
      {"[{\"a\":1}", "22P02"},
      {"[1,2]", "22P02"},
      {"a,b", "22P02"},
      {"{\"b\":[1,]}", "22P02"},
      {"{\"a\":\"oops\"}", "22P02"},
      {"{\"a\":1,\"a\":2}", "42701"},
      {"{\"b\":\"\xe9\"}", "22021"},
      {"{\"b\":\"\\u0000\"}", "22021"},
      {"{\"b\":" + std::string(5000, '['), "54001"},
  };
  for (const auto& [bytes, code] : refusals) {
    const std::string result = read_text_file("read_json", "{\"a\":0.5}\n" + bytes);
    EXPECT_TRUE(result.starts_with(code)) << result << " for " << bytes;
    EXPECT_NE(result.find("line 2"), std::string::npos) << result;
  }
}

TEST(ReadJson, TellsStringsFromBracketsAtEveryOffset) {
  std::string bytes;
  std::string expected = "s text\n";
  for (size_t padding = 0; padding < 130; ++padding) {
    const std::string start(padding, 'x');
    bytes += R"({"s":")" + start + R"(\\\"}{\\"})";
    expected += start + "\\\"}{\\\n";
  }
  EXPECT_EQ(read_text_file("read_json", bytes), expected);
}

TEST(ReadJson, HeedsAValueInAnyChunk) {
  constexpr int records = 48;
  const std::string usual = fmt::format(R"({{"n":1,"d":"01/02/2025","s":"{:x<65000}"}})", "");
  for (int odd = 0; odd < records; odd += 5) {
    std::string bytes;
    for (int i = 0; i < records; ++i) {
      bytes += i == odd ? R"({"n":0.5,"d":"13/02/2025 09:00","s":[]})" : usual;
    }
    const TemporaryFolder folder;
    folder.write("a.json", bytes);
    EXPECT_EQ(columns_as_text(*bind_function("read_json", folder.path("a.json"), {})),
              "n float8, d timestamp, s jsonb")
        << odd;
  }
}

TEST(ReadJson, StreamsOneLongArrayAndFindsALateKey) {
  // With this many files, each is sampled for little more than 128 KB.
  const TemporaryFolder folder;
  for (int i = 1; i < 200; ++i) folder.write(fmt::format("{}.json", i), "[]");
  std::string bytes = "[";
  for (int i = 0; i < 3000; ++i) bytes += fmt::format(R"({{"n":{},"s":"{:x<1000}"}},)", i, "");
  folder.write("0.json", bytes + R"({"n":-1,"late":true}])");
  const auto read = [&](const NamedTexts& options) {
    return text_or_error([&] {
      const auto function = bind_function("read_json", folder.path("*.json"), options);
      return rows_as_text(
          read_batches(*function, {.batch_rows = 100, .columns = {0}, .memory_limit = 2 << 20}));
    });
  };
  EXPECT_EQ(columns_as_text(*bind_function("read_json", folder.path("*.json"), {})),
            "n int8, s text, late bool");
  EXPECT_TRUE(read({}).ends_with("\n2998\n2999\n-1\n"));
}

}  // namespace
}  // namespace asofdb::formats_test
