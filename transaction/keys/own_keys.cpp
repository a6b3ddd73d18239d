#include "transaction/keys/own_keys.h"

#include <algorithm>

#include "common/memory/memory_budget.h"
#include "storage/index/index_writer.h"

namespace asofdb {
namespace {

// A claim's entries in the journal and in the shared map, with their spare capacity.
constexpr size_t bytes_per_claim = 160;
// Bounds how long other writers are kept from a table while a large transaction ends.
constexpr size_t claims_per_lock = 4096;
constexpr size_t claim_runs_merged = 8;

}  // namespace

OwnKeys::OwnKeys(std::shared_ptr<SharedKeys> shared, TransactionId transaction, MemoryPool& memory)
    : shared_(std::move(shared)),
      transaction_(transaction),
      memory_(memory),
      long_prefixes_(&memory),
      charge_(memory) {}

OwnKeys::~OwnKeys() {
  release_claims(0);
  const std::lock_guard lock(shared_->mutex);
  shared_->generation += shared_->published.erase(transaction_);
  if (shared_->claims.empty() && shared_->claims.bucket_count() > claims_per_lock) {
    decltype(shared_->claims)().swap(shared_->claims);
  }
}

void OwnKeys::begin_statement(StatementNumber statement, KeyOwner owner) {
  statement_ = statement;
  if (std::exchange(owner_, owner) != owner) published_.owners[statement] = owner;
}

void OwnKeys::claim(const ClaimedKey& wanted) {
  if (charge_.bytes() <= journal_.size() * bytes_per_claim) {
    charge_.resize((journal_.size() + journal_.size() / 8 + 1) * bytes_per_claim);
  }
  const ClaimedKey kept{wanted.index,
                        {long_prefixes_.copy(wanted.key.prefix.view()), wanted.key.suffix}};
  journal_.push_back({kept, statement_, 0});
  try {
    KeyClaim& claim = shared_->claims.try_emplace(kept, transaction_, owner_, 0).first->second;
    journal_.back().earlier_statement = std::exchange(claim.statement, statement_);
  } catch (...) {
    journal_.pop_back();
    throw;
  }
}

void OwnKeys::undo_claims(size_t kept_count) {
  for (; journal_.size() > kept_count; journal_.pop_back()) {
    const Entry& entry = journal_.back();
    const auto claim = shared_->claims.find(entry.claimed);
    claim->second.statement = entry.earlier_statement;
    if (entry.earlier_statement == 0) shared_->claims.erase(claim);
  }
}

void OwnKeys::release_claims(size_t kept_count) {
  while (journal_.size() > kept_count) {
    const std::lock_guard lock(shared_->mutex);
    undo_claims(journal_.size() - std::min(journal_.size() - kept_count, claims_per_lock));
    ++shared_->generation;
  }
}

Task<void> OwnKeys::spill_if_many(PartFiles& files, Cancellation* cancellation) {
  const size_t bytes = charge_.bytes() + long_prefixes_.allocated_bytes();
  if (journal_.size() < files.limits().part_rows() / 4 &&
      bytes < budget::claimed_keys.of(memory_.limit())) {
    co_return;
  }
  co_await run_blocking(files.scheduler(), [&] { write_runs(files, cancellation); });
  share_published();
  release_claims(0);
  long_prefixes_ = Arena(&memory_);
  charge_.resize(0);
  last_spill_ = statement_;
}

void OwnKeys::write_runs(PartFiles& files, Cancellation* cancellation) {
  struct Run {
    EncodedKeys keys;
    std::vector<StatementNumber> statements;
  };
  std::map<Oid, Run> by_index;
  for (const Entry& entry : journal_) {
    Run& run = by_index[entry.claimed.index];
    run.keys.append(entry.claimed.key);
    run.statements.push_back(entry.statement);
  }
  const IndexTarget target{.files = files.indexes(), .has_filter = true};
  for (const auto& [index, run] : by_index) {
    std::vector<IndexFilePtr>& runs = published_.runs[index];
    runs.push_back(write_index(target, SortedKeys(run.keys, nullptr), run.statements));
    merge_last_runs(target, runs, claim_runs_merged, cancellation);
  }
}

void OwnKeys::share_published(const std::function<void()>& look) {
  // Leave `owners` out unless parts or runs need it: after many savepoints it is costly to copy.
  const bool has_files = !published_.parts.empty() || !published_.runs.empty();
  auto copy = std::make_shared<const PublishedKeys>(
      has_files ? published_
                : PublishedKeys{.deleted = published_.deleted, .deleter = published_.deleter});
  const std::lock_guard lock(shared_->mutex);
  shared_->published[transaction_].swap(copy);
  ++shared_->generation;
  if (look) look();
}

void OwnKeys::publish(PartPtr part, const std::function<void()>& look) {
  published_.parts.emplace_back(unchecked_part, std::move(part));
  share_published(look);
}

void OwnKeys::end_check(bool keeps_part) {
  published_.parts.back().first = statement_;
  if (!keeps_part) published_.parts.pop_back();
  share_published();
}

void OwnKeys::publish_deleted(MarkedParts deleted, KeyOwner owner) {
  if (deleted.root() == published_.deleted.root()) return;
  published_.deleted = std::move(deleted);
  if (std::exchange(published_.deleter, owner) != owner) deleters_[statement_] = owner;
  share_published();
}

void OwnKeys::restore_deleted(MarkedParts deleted, StatementNumber statement) {
  if (deleters_.empty()) return;
  deleters_.erase(deleters_.upper_bound(statement), deleters_.end());
  published_.deleted = deleters_.empty() ? MarkedParts() : std::move(deleted);
  published_.deleter = deleters_.empty() ? 0 : deleters_.rbegin()->second;
  share_published();
}

void OwnKeys::roll_back_to(StatementNumber statement) {
  const auto is_kept = [&](const Entry& entry) { return entry.statement <= statement; };
  release_claims(std::ranges::partition_point(journal_, is_kept) - journal_.begin());
  const auto is_later = [&](const auto& part) { return part.first > statement; };

  if (std::erase_if(published_.parts, is_later) > 0) share_published();
}

}  // namespace asofdb
