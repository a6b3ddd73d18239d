#include "server/system/metrics.h"

#include "common/types/datetime/calendar.h"
#include "server/engine/engine.h"

namespace asofdb {

namespace {

// In Prometheus's text format, where a name that ends in _total is a counter.
class MetricsPage {
 public:
  template <typename Number>
  void add(std::string_view name, const Number& value, std::string_view help) {
    text_ += fmt::format("# HELP asofdb_{0} {1}\n# TYPE asofdb_{0} {2}\nasofdb_{0} {3}\n", name,
                         help, name.ends_with("_total") ? "counter" : "gauge", +value);
  }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

double as_seconds(uint64_t micros) {
  return static_cast<double>(micros) / micros_per_second;
}

void add_session_metrics(Engine& engine, MetricsPage& page) {
  uint64_t sessions = 0;
  uint64_t active = 0;
  engine.activities().for_each([&](Activity& activity) {
    activity.update([&](const ActivityStatus& status) {
      sessions += status.user != 0 ? 1 : 0;
      active += status.user != 0 && status.is_active ? 1 : 0;
    });
  });
  const EngineCounters& counters = engine.counters();
  page.add("uptime_seconds", as_seconds(engine.clock().time_of_day() - engine.start_time()),
           "Time since the server started.");
  page.add("sessions", sessions, "Open sessions.");
  page.add("active_sessions", active, "Sessions that are running a statement.");
  page.add("logins_total", counters.logins, "Sessions opened.");
  page.add("refused_logins_total", counters.refused_logins, "Connections refused at login.");
  page.add("statements_total", counters.statements, "Statements that succeeded.");
  page.add("statement_seconds_total", as_seconds(counters.statement_micros), "Time spent in them.");
  page.add("reused_plans_total", counters.reused_plans, "Executions that needed no planning.");
  page.add("errors_total", counters.errors, "Errors sent to clients.");
}

void add_resource_metrics(Engine& engine, MetricsPage& page) {
  const StoreMetrics store = engine.instance().metrics();
  page.add("memory_bytes", engine.memory().used(), "Memory charged against the limit.");
  page.add("memory_limit_bytes", engine.memory().limit(), "The memory limit.");
  page.add("cache_bytes", store.cached_bytes, "Memory held by the block cache.");
  const MemoryQueue::Load queue = engine.memory_queue().load();
  page.add("admitted_queries", queue.admitted, "Queries that have a share of memory.");
  page.add("queued_queries", queue.waiting, "Queries that are waiting for one.");
  page.add("memory_waits_total", queue.waits, "Queries that have had to wait.");
  page.add("spill_bytes", engine.spill_space().used(), "Disk space held by spill files.");
  page.add("commits_total", store.commits, "Commits that wrote something.");
  page.add("log_syncs_total", store.log_syncs, "Syncs of the write-ahead log.");
  page.add("log_bytes_total", store.log_bytes, "Bytes written to the write-ahead log.");
  page.add("checkpoints_total", store.checkpoints, "Checkpoints completed.");
  page.add("blocks_written_total", store.blocks_written, "Blocks written.");
  page.add("column_reads_total", store.columns_read, "Columns of blocks read from disk.");
  page.add("writes_stopped", store.is_stopped, "1 once a failed sync has stopped all writing.");
  page.add("disk_full", store.is_disk_full, "1 while writes fail for lack of room.");
}

std::string http_response(std::string_view status, std::string_view body) {
  return fmt::format(
      "HTTP/1.1 {}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
      "Content-Length: {}\r\nConnection: close\r\n\r\n{}",
      status, body.size(), body);
}

}  // namespace

std::string monitoring_response(Engine& engine, std::string_view request) {
  constexpr std::string_view method = "GET ";
  if (!request.starts_with(method)) return http_response("405 Method Not Allowed", "");
  request.remove_prefix(method.size());
  const std::string_view path = request.substr(0, request.find_first_of(" ?\r"));
  if (path == "/healthz") {
    const StoreMetrics store = engine.instance().metrics();
    if (!store.is_stopped && !store.is_disk_full) return http_response("200 OK", "ok\n");
    return http_response("503 Service Unavailable",
                         store.is_stopped ? "writes have stopped\n" : "the disk is full\n");
  }
  if (path != "/metrics") return http_response("404 Not Found", "try /metrics or /healthz\n");
  MetricsPage page;
  add_session_metrics(engine, page);
  add_resource_metrics(engine, page);
  return http_response("200 OK", page.text());
}

}  // namespace asofdb
