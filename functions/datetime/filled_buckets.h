#pragma once

#include "functions/set_function.h"

// The two functions that the binder builds gap filling from. SQL cannot name them.
namespace asofdb {

// One group of a series, as the arguments of `filled_buckets`.
struct FilledGroup {
  enum Argument : uint8_t {
    // Those of BucketGrid.
    Width,
    Zone,
    Start,
    Finish,
    Bucket,
    NextBucket,  // NULL for the series' last group
    Number,      // an int8, from 1 in each series
    IsPresent,   // NULL in a row that only stands for a series with no groups
    ArgumentCount,
  };
};

// Gives a group's own bucket and the gaps up to the next group, in order. The first group of a
// series also gives the gaps before it. Throws 22023 for a bad grid or a NULL bucket.
SetFunctionPtr filled_buckets(Type time);
bool is_filled_buckets(const SetFunction& function);

// (time, time 0, value 0, time 1, value 1) gives the value on the line between two points, or NULL
// if the time is not between them. Times are int8, dates or timestamps, and values integers or
// floats.
ScalarFunctionPtr value_between(Type value);

}  // namespace asofdb
