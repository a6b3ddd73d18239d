#include <gtest/gtest.h>

#include "tests/end_to_end/protocol/dialogue.h"

namespace asofdb::wire {
namespace {

std::string copy_data(const std::string& bytes) {
  return message('d', bytes);
}

const std::string copy_done = message('c');
const std::string copy_fail = message('f', text("gave up"));
const Exchange start_copy{query("COPY t FROM STDIN"), "G"};
const Exchange no_rows{query("SELECT a FROM t"), "T(a:23) C(SELECT 0) Z(I)"};

TEST(Copy, DataMaySplitAnywhere) {
  std::string pieces = copy_data("");
  for (const char byte : std::string("1\té\r\n2\tb")) pieces += copy_data({byte});
  expect_dialogue({
      start_copy,
      {pieces + copy_done, "C(COPY 2) Z(I)"},
      start_copy,
      {copy_data("3\tc\n\\.\nignored") + copy_done, "C(COPY 1) Z(I)"},
      {query("SELECT * FROM t"), "T(a:23,b:1043/12) D(1,<c3a9>) D(2,b) D(3,c) C(SELECT 3) Z(I)"},
  });
}

TEST(Copy, EachRowOutIsOneMessage) {
  const std::string header = "5047434f50590aff0d0a000000000000000000";
  expect_dialogue({
      {query("COPY t TO STDOUT (FORMAT binary)"), "H d(<" + header + "ffff>) c C(COPY 0) Z(I)"},
      {query("INSERT INTO t VALUES (1, 'x'), (2, NULL)"), "C(INSERT 0 2) Z(I)"},
      {query("COPY t TO STDOUT"), "H d(1\tx\n) d(2\t\\N\n) c C(COPY 2) Z(I)"},
      {query("COPY t TO STDOUT (FORMAT csv, HEADER)"),
       "H d(a,b\n) d(1,x\n) d(2,\n) c C(COPY 2) Z(I)"},
      {query("COPY t (a) TO STDOUT (FORMAT binary)"),
       "H d(<" + header + "00010000000400000001>) d(<00010000000400000002>) d(<ffff>) c " +
           "C(COPY 2) Z(I)"},
  });
}

TEST(Copy, LeftoversAfterAnErrorAreDropped) {
  expect_dialogue({
      start_copy,
      {copy_data("1\ta\nx\tb\n") + copy_done, "E(22P02) Z(I)"},
      {copy_data("2\tb\n") + copy_done + copy_fail, ""},
      start_copy,
      {copy_data("1\ta\n") + copy_fail, "E(57014) Z(I)"},
      no_rows,
  });
}

TEST(Copy, SyncAndFlushAreIgnoredInside) {
  expect_dialogue({
      {run("COPY t FROM STDIN") + sync, "1 2 G"},
      {copy_data("1\ta\n") + flush + sync + copy_done + flush, "C(COPY 1)"},
      {sync, "Z(I)"},
  });
}

TEST(Copy, StatementsAfterItRunWhenItEnds) {
  expect_dialogue({
      {query("COPY t FROM STDIN; SELECT a FROM t"), "G"},
      {copy_data("1\ta\n") + copy_done, "C(COPY 1) T(a:23) D(1) C(SELECT 1) Z(I)"},
  });
}

TEST(Copy, QueryInsideEndsTheSession) {
  expect_dialogue({start_copy, {query("SELECT 1"), "E(FATAL 08P01) closed"}});
}

TEST(Copy, TextMustBeUtf8) {
  expect_dialogue({
      start_copy,
      {copy_data("1\t\xff\n") + copy_done, "E(22021) Z(I)"},
      start_copy,
      {copy_data(std::string("1\ta\0b\n", 6)) + copy_done, "E(22021) Z(I)"},
      no_rows,
  });
}

}  // namespace
}  // namespace asofdb::wire
