// Files as vendors, loggers, spreadsheets and data frames write them. Each answer is what was
// written, as names and types and then rows.

#include <gtest/gtest.h>

#include "tests/unit/executor_formats/harness.h"

namespace asofdb::formats_test {
namespace {

struct SavedFile {
  std::string bytes;
  std::string expected;
  NamedTexts options;
};

void expect_readings(std::initializer_list<SavedFile> files) {
  for (const SavedFile& file : files) {
    EXPECT_EQ(read_text_file("read_csv", file.bytes, file.options), file.expected) << file.bytes;
  }
}

TEST(CsvLayouts, FindsTheTableAmongOtherLines) {
  const std::string names = "day,px,qty\n";
  const std::string first = "2025-02-03,9.5,900\n";
  const std::string second = "2025-02-04,10.5,1200\n";
  const std::string rows = first + second;
  const std::string table = names + rows;
  const std::string saved[] = {
      "Daily prices\nExported 2025-02-05\n" + table,
      "Daily prices,,\n2025-02-05,,\n,,\n" + table,
      "Prices, by day, in dollars\n" + table,
      "Prices, 2024, 2025\n" + table,
      "Station:,North,\nHeight:,12,\n" + table,
      "lat,10.5\nlon,20.25\nheight,300\nserial,1001\nrate,10\n[Data]\n" + table,
      "lat,lon,height\n10.5,20.25,300\n\n" + table,
      "lat,lon,height,zone,name\n10.5,20.25,300,GMT,North\n" + table,
      "TOA5,CR300,4411\n" + names + "TS,USD,RN\n,Avg,Tot\n" + rows,
      "#group,false,true\n#datatype,dateTime,double\n#default,,\n" + table,
      "# made by, a, program\n# " + table,
      "```csv\n" + table + "```\n",
      "\"A title with a stray quote\n" + table,
      ",Trade,Trade\n" + table,
      ",Trade,\n" + table,
      names + "(UTC),(USD),(lots)\n" + rows,
      names + ",USD,\n" + rows,
      names + ",-,-\n" + rows,
      names + "Date,Float64,UInt32\n" + rows,
      names + "10d,14n,8n\n" + rows,
      names + "---,---,---\n" + rows,
      "Price,px,qty\nTicker,ZZT,ZZT\nday,,\n" + rows,
      names + first + names + second,
      names + first + "\xef\xbb\xbf" + names + second,
      "Logger\n" + names + "UTC,USD,n\n" + first + "\nLogger\n" + names + "UTC,USD,n\n" + second,
      names + first + "# restarted\n" + second,
      names + first + "Subtotal,9.5,900\n" + second + "Grand total,20,2100\n",
      table + "Average,10,1050\n",
      table + "Source: an exchange\nAll rights reserved, 2025\n",
      table + ",,\nPrices are delayed,,\n",
      table + "\nRows,2\nChecksum,77,x\n",
      table + "END\n",
      table + "2 rows selected.\n",
      "day|px|qty\n---+--+---\n2025-02-03|9.5|900\n2025-02-04|10.5|1200\n(2 rows)\n",
      "'day','px','qty'\n'2025-02-03','9.5','900'\n'2025-02-04','10.5','1200'\n",
      "day px qty\n2025-02-03 9.5 900\n2025-02-04 10.5 1200\n",
      "# day px qty\n2025-02-03 9.5 900\n2025-02-04 10.5 1200\n",
      ("Daily prices, in USD\n\n       day    px   qty\n----------  ----  ----\n"
       "2025-02-03   9.5   900\n2025-02-04  10.5  1200\n"),
      "day         px    qty\n2025-02-03  9,5   900\n2025-02-04  10,5  1.200\n",
      "day,px,qty\n03.02.2025,\"9,5\",900\n04.02.2025,\"10,5\",1.200\n",
      "Konto;1234;\n\nday;px;qty\n03.02.25;9,50 €;900\n04.02.25;10,50 €;1 200\n",
      "day,px,qty\n\"Mon, Feb 3, 2025\",$9.50,900\n04FEB2025,$10.50,\"1,200\"\n",
      "day\tpx\tqty\n2025-02-03\t+009.5\t900\n2025-02-04\t+010.5\t1'200\n",
  };
  for (const std::string& bytes : saved) {
    expect_readings(
        {{bytes, "day date, px float8, qty int8\n2025-02-03|9.5|900\n2025-02-04|10.5|1200\n"}});
  }
}

TEST(CsvLayouts, TakesRowsThatAreShapedLikeDataForData) {
  expect_readings({
      {"A,\nB,1.5\n", "column1 text, column2 float8\nA|~\nB|1.5\n"},
      {"tags,px\n[a],\n[b],1.5\n", "tags text, px float8\n[a]|~\n[b]|1.5\n"},
      {"x,NA\ny,2\n", "column1 text, column2 int8\nx|~\ny|2\n"},
      {"sym,px\nA,\nB,-\nC,1.5\nD,\n", "sym text, px float8\nA|~\nB|~\nC|1.5\nD|~\n"},
      {"code,name\nX9,a\n1,b\n2,c\nY7,d\n", "code text, name text\nX9|a\n1|b\n2|c\nY7|d\n"},
      {",name\n0,Ann\n1,Bob\n", "column1 int8, name text\n0|Ann\n1|Bob\n"},
      {",,name\nUS,NY,Ann\nDE,BE,Bob\n",
       "column1 text, column2 text, name text\nUS|NY|Ann\nDE|BE|Bob\n"},
      {"colour,n\n#ff0000,1\n#00ff00,2\n", "colour text, n int8\n#ff0000|1\n#00ff00|2\n"},
      {"#,n\n1,5\n2,7\n", "# int8, n int8\n1|5\n2|7\n"},
      {"a,b\nx,y\na,b\nu,v\n", "a text, b text\nx|y\nu|v\n"},
      {",px,px\n,mean,max\nsym,,\nA,9.5,10\n", "sym text, mean float8, max int8\nA|9.5|10\n"},
      {"id,lat,lon\n1234,10.5,20.25\nyear,day,temp\n2020,1,9.5\n2020,2,10.5\n",
       "year int8, day int8, temp float8\n2020|1|9.5\n2020|2|10.5\n"},
      {",0\n2025-01-02,1.5\n", "column1 date, 0 float8\n2025-01-02|1.5\n"},
      {",0,1\n0,5,7\n1,6,9\n", "column1 int8, 0 int8, 1 int8\n0|5|7\n1|6|9\n"},
      {"tags\na;b\nc;d\n", "tags text\na;b\nc;d\n"},
      {"Cities\na;b\nc;d\n", "a text, b text\nc|d\n"},
      {"a,b\nx,y\n1,2\n3,z\nu,v\n", "a text, b text\nx|y\n1|2\n3|z\nu|v\n"},
      {"A 9.5\nB 10.5\n", "column1 text, column2 float8\nA|9.5\nB|10.5\n"},
      {"nm,400,410\nA,0.5,0.25\n",
       "nm text, 400 float8, 410 float8\nA|0.5|0.25\n",
       {{"header", "true"}}},
      {"sym,2025-01-01\nA,1.5\n", "sym text, 2025-01-01 float8\nA|1.5\n"},
      {"Model,X1\nPoints,1000\nUnits,V\nt,volt\n0.5,1.5\n1.5,2.5\n",
       "t float8, volt float8\n0.5|1.5\n1.5|2.5\n"},
      {"n\n1\n\n2\n\n", "n int8\n1\n~\n2\n~\n"},
      {"address\n12 Main St\n14 High St\n", "address text\n12 Main St\n14 High St\n"},
      {"local time\n2025-01-02 03:04:05\n", "local time timestamp\n2025-01-02 03:04:05\n"},
      {"sym,px\nA,1\n\nSource: us\n", "sym text, px int8\nA|1\n"},
      {"sym,px\nA,1\nNew York\n",
       "sym text, px int8\nA|1\nNew York|~\n",
       {{"null_padding", "true"}}},
      {"sym,px\nTotalEnergies,1\nTotal,1\n",
       "sym text, px int8\nTotalEnergies|1\n",
       {{"comment", "Total"}}},
      {"sym,px\nTotal Gabon,1\nTotal,1\n",
       "sym text, px int8\nTotal Gabon|1\n",
       {{"footer_rows", "1"}}},
      {"sym,px\nA,1\nTotal,1\n", "sym text, px int8\nA|1\nTotal|1\n", {{"footer_rows", "0"}}},
  });
}

TEST(CsvLayouts, ReadsColumnsAlignedWithSpaces) {
  expect_readings({
      {"at                   city      temp\n2025-01-02 03:04:05  New York  -1.5\n2025-01-02 "
       "03:05:05  Oslo      2.5\n",
       "at timestamp, city text, temp float8\n2025-01-02 03:04:05|New York|-1.5\n2025-01-02 "
       "03:05:05|Oslo|2.5\n"},
      {"at px\n2025-01-02 03:04:05 1.5\n", "at timestamp, px float8\n2025-01-02 03:04:05|1.5\n"},
      {"day at px\n2025-01-02 03:04:05 1.5\n",
       "day date, at time, px float8\n2025-01-02|03:04:05|1.5\n"},
      {"sym   bid   ask\nA     1.5   2.5\nB           3.5\nC     4.5   5.5\n",
       "sym text, bid float8, ask float8\nA|1.5|2.5\nB|~|3.5\nC|4.5|5.5\n"},
      {"  sym   px\n0   A  1.5\n1   B  2.5\n",
       "column1 int8, sym text, px float8\n0|A|1.5\n1|B|2.5\n"},
      {"\"sym\" \"px\"\n\"1\" \"A a\" 1.5\n\"2\" \"B\" 2.5\n",
       "column1 int8, sym text, px float8\n1|A a|1.5\n2|B|2.5\n"},
      {"#YY  WSPD\n#yr  m/s\n2025  1.5\n2025  MM\n",
       "#YY int8, WSPD float8\n2025|1.5\n2025|~\n",
       {{"missing", "MM"}}},
      {" 1.5e+00 -2.5e+00\n 3.5e+00  4.5e+00\n",
       "column1 float8, column2 float8\n1.5|-2.5\n3.5|4.5\n"},
      {"name     city\nAnn Lee  Oslo\nBob      Rome\n",
       "name text, city text\nAnn Lee|Oslo\nBob|Rome\n"},
  });
}

TEST(CsvLayouts, LetsNoQuoteSwallowRows) {
  expect_readings({
      {"id,t\n1,\"Dawn\n2,Noon\n", "id int8, t text\n1|\"Dawn\n2|Noon\n"},
      {"id,t\n1,\"Dawn\n2,\"Noon\"\n3,A \"B\" c\n",
       "id int8, t text\n1|\"Dawn\n2|Noon\n3|A \"B\" c\n"},
      {"id,t\n1,\"a;\"", "id int8, t text\n1|a;\n"},
      {"id,t\n1,\"\"\n2,\n", "id int8, t text\n1|\n2|~\n"},
      {"\"id\",\"t\"\n\"1\",\"\"\n\"2\",\"x\"\n", "id int8, t text\n1|~\n2|x\n"},
  });
}

TEST(CsvLayouts, ReadsValuesAsTheirWritersMeanThem) {
  expect_readings({
      {"a,b\n1,9.5\n2,-\n3,NAN\n4,?\n5,NaN\n", "a int8, b float8\n1|9.5\n2|~\n3|~\n4|~\n5|NaN\n"},
      {"a,b\n1,-9999\n2,1.5\n", "a int8, b float8\n1|~\n2|1.5\n", {{"missing", "ERR, -9999"}}},
      {"a;b\n(1,50);2,25-\n", "a float8, b float8\n-1.5|-2.25\n"},
      {"a,b\n\"1,23,456.5\",x\n", "a float8, b text\n123456.5|x\n"},
      {"a,b,c\n00501,12345E10,+4930123456\n10001,594918104,+4930654321\n",
       "a text, b text, c text\n00501|12345E10|+4930123456\n10001|594918104|+4930654321\n"},
      {"ip;v\n192.168.100.200;1,5\n", "ip text, v float8\n192.168.100.200|1.5\n"},
      {"t,n\n9:30:00,1\n23:59:60,2\nNaT,3\n", "t time, n int8\n09:30:00|1\n24:00:00|2\n~|3\n"},
      {"t,n\n9:30:00,1\n25:30:00,2\n1 days 00:00:01.5,3\n",
       "t interval, n int8\n09:30:00|1\n25:30:00|2\n1 day 00:00:01.5|3\n"},
      {"t;n\n1 day, 2:00:00;1\n0:00:05;2\n", "t interval, n int8\n1 day 02:00:00|1\n00:00:05|2\n"},
      {"n,ok\n1,True\n2,nan\n", "n int8, ok bool\n1|t\n2|~\n"},
      {"t,n\n25.06.30 23:45,1\n25.07.01 00:00,2\n",
       "t timestamp, n int8\n2025-06-30 23:45:00|1\n2025-07-01 00:00:00|2\n"},
      {"t,n\n25/06/30,1\n26/06/30,2\n", "t date, n int8\n2030-06-25|1\n2030-06-26|2\n"},
      {"t,n\ninfinity,1\n0044-03-15 BC,2\n", "t date, n int8\ninfinity|1\n0044-03-15 BC|2\n"},
      {"t\n2025-06-02 08:00:00.000001000\n2025-06-02 08:00:00.123456789\n",
       "t timestamp\n2025-06-02 08:00:00.000001\n2025-06-02 08:00:00.123456789\n"},
      {"t\n2025-06-02 08:00:00.000001000Z\n",
       "t int8\n1748851200000001000\n",
       {{"nanoseconds", "bigint"}}},
  });
  for (const std::string_view spelling :
       {"2025-03-14 09:00:00 GMT+0100", "14.03.2025 09:00:00.000 GMT+0100",
        "2025-03-14 09:00 UTC+1",
        "Fri Mar 14 2025 09:00:00 GMT+0100 (Central European Standard Time)",
        "Fri, 14 Mar 2025 08:00:00 GMT", "Fri Mar 14 08:00:00 UTC 2025",
        "14/Mar/2025:09:00:00 +0100", "20250314T080000Z", "20250314-09:00:00.000+01",
        "2025-03-14 04:00:00 EDT", "2025-03-14 09:00:00 Europe/Berlin",
        "14-MAR-25 09.00.00.000000 AM +01:00", "2025-03-14 08:53:28+00:53:28",
        "2025-03-14 09:00:00 +0100 CET", "2025-03-14 12:00:00 +0400 +04",
        "2025-03-14T09:00+01:00[Europe/Paris]", "2025-03-14t08:00:00z",
        "3/14/2025 1:00 p.m. +05"}) {
    expect_readings({{fmt::format("at\tn\n{}\t1\n", spelling),
                      "at timestamptz, n int8\n2025-03-14 08:00:00+00|1\n"}});
  }
}

TEST(CsvLayouts, NamesTheLineAndTheOptionRatherThanMisread) {
  const std::pair<std::string, std::vector<std::string>> refusals[] = {
      {"sym,px\nA,oops\nB,1.5\nC,2.5\n", {"22P02", "line 2", "missing => 'oops'"}},
      {"sym,px\nA,1.5\nB,oops\nC,2.5\nD,3.5\nE,4.5\n", {"22P02", "line 3"}},
      {"t,px\n1,1.5\n2,2.5\n3,#DIV/0!\n", {"22P02", "line 4", "types => 'px text'"}},
      {"t,px\n2025-01-01,1\n2025-01-02,2\nunknown,3\n", {"22007", "line 4"}},
      {"2025-10-01 00:00,off\n2025-10-01 00:01,1.5\n", {"22P02", "line 1", "missing => 'off'"}},
      {"t,px\n1,off\n2,off\n3,off\n4,1.5\n5,2.5\n", {"22P02", "line 2"}},
      {"t,px\n1,$1.50\n2,$2.50\n3,€3.50\n", {"22P02", "line 4"}},
      {"t,n\n25.06.30,1\n", {"22023", "line 2", "date_order"}},
      {"t,n\n31.12.22,1\n31.12.23,2\n", {"22023", "date_order"}},
      {"t\tn\n14.03.2025\t980\n15.03.2025\t1.245\n", {"22023", "line 3", "decimal_mark"}},
      {"id,t\n1,\"Dawn\n2,Noon\n3,12\"\n", {"22P04", "line 4", "quote => ''"}},
      {"sym,bid,ask\nA,closed,closed\nB,1.5,2.5\nC,1.5,2.5\n", {"22P04", "line 2", "header_rows"}},
      {"t,c\n1,<0.5\n2,1.5\n3,2.5\n", {"22P02", "line 2", "Add types => 'c text'"}},
      {"t,px\n1,100\n2,#DIV/0!\n3,99\n", {"22P02", "line 3", "missing => '#DIV/0!'"}},
      {"A,X1,1.5\nB,12,2.5\nC,13,3.5\n", {"22P04", "line 1", "header => false"}},
      {"t,bid,ask\n1,1.5,2.5\n2,1.5,2.5\nt,ask,bid\n3,2.5,1.5\n", {"22P04", "line 4", "skip => 3"}},
      {"v,n\n10.11.12,1\n", {"22023", "types => 'v text'"}},
      {"0,1,2\n0,5,7\n1,6,9\n", {"22P04", "line 1", "header => true"}},
      {"t,a\n2025-01-01,1\nRestarted now\n2025-01-02,2\n",
       {"22P04", "line 3", "comment => 'Restarted'"}},
      {"t,a\n2025-01-01,1\nt,a,b\n2025-01-02,2,3\n2025-01-03,2,3\n",
       {"22P04", "line 2", "skip => 2"}},
      {"t,a,b\n2025-01-01,1,2\n2025-01-02,2,3\n2025-01-0", {"22P04", "line 4"}},
      {"a,b,c\n1,2\n3,4\n", {"22P04", "line 2", "null_padding"}},
      {"{\"a\":1,\"b\":2}\n", {"22P04", "JSON", "read_json"}},
      {"[\n  {\n    \"a\": 1\n  }\n]\n", {"22P04", "read_json"}},
  };
  for (const auto& [bytes, mentions] : refusals) {
    const std::string result = read_text_file("read_csv", bytes);
    for (const std::string& mention : mentions) {
      EXPECT_NE(result.find(mention), std::string::npos)
          << mention << " in " << result << " for " << bytes;
    }
  }
}

TEST(CsvLayouts, TreatsLinesAlikeInEveryChunk) {
  std::string bytes = "Log\nn,note\n";
  std::string expected = "n int8, note text\n";
  const std::string padding(200, 'x');
  for (int i = 0; i < 1500; ++i) {
    if (i % 100 == 99) bytes += "Log\nn,note\n";
    const std::string note = i % 3 == 0 ? "\"open" : i % 3 == 1 ? "a \"b\" c" : padding + "\n.";
    bytes += fmt::format(fmt::runtime(i % 3 == 2 ? "{},\"{}\"\n" : "{},{}\n"), i, note);
    expected += fmt::format("{}|{}\n", i, note);
    if (i % 2 == 0) bytes += "# " + padding + "\n";
  }
  bytes += "\nTotal,1500\nEnd of log\n";
  for (const uint32_t batch_rows : {max_batch_rows, 1U}) {
    EXPECT_TRUE(read_text_file("read_csv", bytes, {}, batch_rows) == expected);
  }
}

}  // namespace
}  // namespace asofdb::formats_test
