#pragma once

#include <deque>
#include <functional>
#include <map>
#include <mutex>

#include "common/async/wait_list.h"
#include "executor/pipeline/operator_context.h"
#include "executor/pipeline/pipeline.h"

namespace asofdb {

// Hands a stream's batches to one consumer, one at a time and in the stream's order. Whichever
// worker is free makes the calls; those that run too far ahead wait.
class OrderedSink final : public Sink {
 public:
  using Consumer = std::function<Task<void>(Batch)>;

  // `effects` are the consumer's.
  OrderedSink(Consumer consumer, SideEffects effects, OperatorContext work);

  std::unique_ptr<SinkState> open() override;
  SideEffects effects() const override { return effects_; }
  Task<void> finish(std::vector<std::unique_ptr<SinkState>> states) override;

 private:
  class Worker;
  struct Waiting {
    Batch batch;
    size_t bytes;
  };
  struct Morsel {
    std::deque<Waiting> batches;
    bool has_ended = false;
  };

  void add(Batch batch, MorselIndex morsel);
  void end_morsel(MorselIndex morsel);
  Task<void> deliver();
  // Returns nothing, and lets another worker deliver, if the next batch in order has not come.
  std::optional<Batch> take_next();
  Task<void> wait_for_room(MorselIndex morsel);

  Consumer consumer_;
  SideEffects effects_;
  QueryContext& query_;
  OperatorStats& stats_;
  WaitList progressed_;

  std::mutex mutex_;
  std::map<MorselIndex, Morsel> morsels_;
  MorselIndex next_morsel_ = 0;
  MemoryCharge waiting_bytes_;
  bool is_delivering_ = false;
};

}  // namespace asofdb
