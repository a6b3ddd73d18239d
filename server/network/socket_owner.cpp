#include "server/network/socket_owner.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <sstream>
#include <string>

#include "common/error.h"

namespace asofdb {

namespace {

using Endpoint = asio::ip::tcp::endpoint;

// The kernel says that root owns a socket that has been closed. Those have no inode.
struct SocketRecord {
  uid_t owner = 0;
  uint64_t inode = 0;
};

void copy_address(const asio::ip::address& address, uint32_t (&words)[4]) {
  if (address.is_v4()) {
    std::memcpy(words, address.to_v4().to_bytes().data(), sizeof(words[0]));
  } else {
    std::memcpy(words, address.to_v6().to_bytes().data(), sizeof(words));
  }
}

// See sock_diag(7). The kernel has answered by the time that `send` returns.
std::optional<SocketRecord> ask_sock_diag(const Endpoint& from, const Endpoint& to) {
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } request{{.nlmsg_len = sizeof(request),
             .nlmsg_type = SOCK_DIAG_BY_FAMILY,
             .nlmsg_flags = NLM_F_REQUEST},
            {.sdiag_family = static_cast<uint8_t>(from.protocol().family()),
             .sdiag_protocol = IPPROTO_TCP,
             .idiag_states = ~0U,
             .id = {.idiag_sport = htons(from.port()),
                    .idiag_dport = htons(to.port()),
                    .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
  copy_address(from.address(), request.body.id.idiag_src);
  copy_address(to.address(), request.body.id.idiag_dst);
  struct {
    nlmsghdr header;
    inet_diag_msg body;
  } reply{};

  const int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
  if (kernel < 0) return std::nullopt;
  const bool is_answered = send(kernel, &request, sizeof(request), 0) == sizeof(request) &&
                           recv(kernel, &reply, sizeof(reply), MSG_DONTWAIT) == sizeof(reply);
  close(kernel);
  // Where there is no such connection, the answer may describe a socket that listens on `from`.
  if (!is_answered || reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY ||
      reply.body.id.idiag_dport != request.body.id.idiag_dport) {
    return std::nullopt;
  }
  return SocketRecord{reply.body.idiag_uid, reply.body.idiag_inode};
}

// As /proc/net/tcp spells it.
std::string proc_text(const Endpoint& endpoint) {
  uint32_t words[4] = {};
  copy_address(endpoint.address(), words);
  std::string text;
  for (int i = 0; i < (endpoint.address().is_v4() ? 1 : 4); ++i) {
    text += fmt::format("{:08X}", words[i]);
  }
  return fmt::format("{}:{:04X}", text, endpoint.port());
}

std::optional<SocketRecord> search_proc(const Endpoint& from, const Endpoint& to) {
  const std::string addresses = fmt::format(": {} {} ", proc_text(from), proc_text(to));
  std::ifstream table(from.address().is_v4() ? "/proc/net/tcp" : "/proc/net/tcp6");
  for (std::string line; std::getline(table, line);) {
    const size_t found = line.find(addresses);
    if (found == std::string::npos) continue;
    std::istringstream fields(line.substr(found + addresses.size()));
    std::string state, queues, timer, retransmits, probes;
    SocketRecord record;
    fields >> state >> queues >> timer >> retransmits >> record.owner >> probes >> record.inode;
    if (fields && record.inode != 0) return record;
  }
  return std::nullopt;
}

Endpoint in_ipv6_form(const Endpoint& endpoint) {
  return {asio::ip::make_address_v6(asio::ip::v4_mapped, endpoint.address().to_v4()),
          endpoint.port()};
}

}  // namespace

std::optional<uid_t> socket_owner(const Endpoint& from, const Endpoint& to) {
  std::optional<SocketRecord> record = ask_sock_diag(from, to);
  // Some kernels and sandboxes lack sock_diag. /proc is slower, since it lists every socket.
  if (!record) record = search_proc(from, to);
  if (!record && from.address().is_v4()) record = search_proc(in_ipv6_form(from), in_ipv6_form(to));
  if (!record || record->inode == 0) return std::nullopt;
  return record->owner;
}

}  // namespace asofdb
