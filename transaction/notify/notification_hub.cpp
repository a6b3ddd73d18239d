#include "transaction/notify/notification_hub.h"

#include "common/error.h"
#include "common/memory/memory_budget.h"

namespace asofdb {
namespace {

// PostgreSQL's limits.
constexpr size_t max_channel_bytes = 63;
constexpr size_t max_payload_bytes = 7999;
// The object, and the entries that refer to it.
constexpr size_t notification_bytes = 192;

}  // namespace

Inbox::Watch::Watch(Inbox& inbox, std::function<void()> wake) : inbox_(inbox) {
  const std::lock_guard lock(inbox.mutex_);
  inbox.wake_ = std::move(wake);
  if (!inbox.waiting_.empty()) inbox.wake_();
}

Inbox::Watch::~Watch() {
  const std::lock_guard lock(inbox_.mutex_);
  inbox_.wake_ = nullptr;
}

void Inbox::add(NotificationPtr notification) {
  const std::lock_guard lock(mutex_);
  waiting_.push_back(std::move(notification));
  if (wake_ && waiting_.size() == 1) wake_();
}

std::vector<NotificationPtr> Inbox::take() {
  const std::lock_guard lock(mutex_);
  return std::exchange(waiting_, {});
}

NotificationHub::NotificationHub(MemoryPool& memory)
    : memory_(memory, budget::unread_results.of(memory.limit())) {}

NotificationPtr NotificationHub::make(int32_t process_id, std::string_view channel,
                                      std::string_view payload) {
  const auto require = [](bool holds, std::string_view problem) {
    if (!holds) throw SqlError(SqlState::InvalidParameterValue, "{}", problem);
  };
  require(!channel.empty(), "channel name cannot be empty");
  require(channel.size() <= max_channel_bytes, "channel name too long");
  require(payload.size() <= max_payload_bytes, "payload string too long");
  const size_t bytes = notification_bytes + channel.size() + payload.size();
  if (memory_.used() + bytes > memory_.limit()) {
    throw SqlError(SqlState::ProgramLimitExceeded, "too many notifications in the NOTIFY queue")
        .with_hint("A listener gets none while it is in a transaction, or does not read.");
  }
  MemoryCharge charge(memory_);
  charge.add(bytes);
  return std::make_shared<const Notification>(process_id, std::string(channel),
                                              std::string(payload), std::move(charge));
}

double NotificationHub::usage() const {
  return static_cast<double>(memory_.used()) / static_cast<double>(memory_.limit());
}

void NotificationHub::listen(Oid database, const std::string& channel, Inbox& inbox) {
  const std::lock_guard lock(mutex_);
  listeners_[{database, channel}].insert(&inbox);
}

void NotificationHub::unlisten(Oid database, const std::string& channel, Inbox& inbox) {
  const std::lock_guard lock(mutex_);
  const auto found = listeners_.find({database, channel});
  if (found == listeners_.end()) return;
  found->second.erase(&inbox);
  if (found->second.empty()) listeners_.erase(found);
}

void NotificationHub::publish(Oid database, std::span<const NotificationPtr> notifications) {
  const std::lock_guard lock(mutex_);
  for (const NotificationPtr& notification : notifications) {
    const auto found = listeners_.find({database, notification->channel});
    if (found == listeners_.end()) continue;
    for (Inbox* inbox : found->second) inbox->add(notification);
  }
}

}  // namespace asofdb
