#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "storage/part/part_files.h"
#include "transaction/keys/key_index.h"

namespace asofdb {

// In place of the statement of a published part that is still being checked.
constexpr StatementNumber unchecked_part = ~StatementNumber{0};

// One transaction's share of a table's SharedKeys, which it withdraws on destruction. Not
// thread-safe.
class OwnKeys {
 public:
  OwnKeys(std::shared_ptr<SharedKeys> shared, TransactionId transaction, MemoryPool& memory);
  OwnKeys(const OwnKeys&) = delete;
  OwnKeys& operator=(const OwnKeys&) = delete;
  ~OwnKeys();

  SharedKeys& shared() const { return *shared_; }
  TransactionId transaction() const { return transaction_; }
  StatementNumber statement() const { return statement_; }
  // What is claimed and published from now on is that statement's.
  void begin_statement(StatementNumber statement, KeyOwner owner);

  size_t claim_count() const { return journal_.size(); }
  // These two need the shared mutex. No other transaction has claimed the key.
  void claim(const ClaimedKey& wanted);
  void undo_claims(size_t kept_count);

  // Moves the claims to disk, if they have come to take too much memory.
  Task<void> spill_if_many(PartFiles& files, Cancellation* cancellation);
  bool has_statement_spilled() const { return last_spill_ == statement_; }

  // Publishes a part that the statement has written, as unchecked. `look` is called under the same
  // hold of the shared mutex, to read others' keys. `end_check` then keeps or withdraws the part.
  void publish(PartPtr part, const std::function<void()>& look);
  void end_check(bool keeps_part);
  void publish_deleted(MarkedParts deleted, KeyOwner owner);
  // Publishes what was deleted as of that statement, under an owner that outlasts the later ones.
  void restore_deleted(MarkedParts deleted, StatementNumber statement);

  // Withdraws what later statements claimed and wrote. Claims that have been spilled stay in their
  // runs.
  void roll_back_to(StatementNumber statement);

 private:
  struct Entry {
    ClaimedKey claimed;
    StatementNumber statement;
    StatementNumber earlier_statement;  // zero if the claim is new
  };

  void write_runs(PartFiles& files, Cancellation* cancellation);
  void share_published(const std::function<void()>& look = {});
  void release_claims(size_t kept_count);

  std::shared_ptr<SharedKeys> shared_;
  TransactionId transaction_;
  MemoryPool& memory_;
  StatementNumber statement_ = 0;
  KeyOwner owner_ = 0;
  StatementNumber last_spill_ = 0;

  std::vector<Entry> journal_;
  Arena long_prefixes_;
  MemoryCharge charge_;
  PublishedKeys published_;
  // The owners that have deleted rows, each by the first statement in which it did.
  std::map<StatementNumber, KeyOwner> deleters_;
};

}  // namespace asofdb
