#include "server/cli/command_line.h"

#include <spdlog/spdlog.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <csignal>

#include "server/cli/error_text.h"
#include "server/cli/query_command.h"
#include "server/config/logging.h"
#include "server/config/machine.h"
#include "server/engine/engine.h"
#include "server/network/listener.h"
#include "server/network/signal_watcher.h"
#include "server/network/socket_limits.h"
#include "server/system/session_builtins.h"

namespace asofdb {

namespace {

constexpr int usage_status = 2;

// An unset shell variable must not pass for a flag that was left out.
std::string refuse_empty_name(const std::string& name) {
  return name.empty() ? "the file name is empty" : "";
}

void add_config_flag(CLI::App& command, const ConfigOption& key, ConfigSources& sources) {
  const std::string name(key.name);
  const std::string help(key.help);
  if (key.kind == ConfigOption::Kind::Switch) {
    command.add_flag_function(
        key.flag(),
        [&sources, name](int64_t count) { sources.flags[name] = count > 0 ? "true" : "false"; },
        help);
    return;
  }
  command
      .add_option_function<std::string>(
          key.flag(), [&sources, name](const std::string& text) { sources.flags[name] = text; },
          help)
      ->type_name(key.choices.empty() ? "VALUE" : std::string(key.choices))
      ->group(help.empty() ? "" : "Options")
      ->take_last();
}

// With no names, every key gets a flag.
void add_config_flags(CLI::App& command, ConfigSources& sources,
                      std::initializer_list<std::string_view> names) {
  command.add_option("--config", sources.file, "A TOML file, which variables and flags override")
      ->envname("ASOFDB_CONFIG")
      ->check(refuse_empty_name)
      ->type_name("FILE");
  for (const ConfigOption& key : config_keys()) {
    if (names.size() == 0 || std::find(names.begin(), names.end(), key.name) != names.end()) {
      add_config_flag(command, key, sources);
    }
  }
}

void add_query_flags(CLI::App& command, QueryRequest& request) {
  CLI::Option* text =
      command.add_option("-c,--command", request.commands, "SQL to run; may be repeated")
          ->type_name("SQL")
          ->allow_extra_args(false);
  command
      .add_option("-f,--file", request.file, "A script to run; - or neither means standard input")
      ->type_name("FILE")
      ->check(refuse_empty_name)
      ->excludes(text);
  command.add_option("--format", request.format, "How results are printed (table)")
      ->check(CLI::IsMember({"table", "csv", "json"}));
  command.add_option("-d,--database", request.database, "The database to use (postgres)");
}

Config config_with_data_dir(const ConfigSources& sources) {
  Config config = load_config(sources);
  if (!config.data_dir.empty()) return config;
  throw SqlError(SqlState::ConfigFileError, "no data directory was given")
      .with_hint("Pass --data-dir, or set data_dir in the configuration.");
}

int serve(const ConfigSources& sources, SignalWatcher& signals) {
  Config config = config_with_data_dir(sources);
  configure_logging(config.log_level, config.log_format == "json");
  fit_max_connections(config);
  {
    Engine engine(
        config,
        config.file_dir.empty() ? FileAccess::none() : FileAccess::confined_to(config.file_dir),
        session_builtins);
    spdlog::info("AsofDB {} {} {} with {} threads and {} MB of memory", ASOFDB_VERSION,
                 engine.instance().was_created() ? "created" : "opened", config.data_dir,
                 config.threads, config.memory_limit >> 20);
    listen_until_stopped(engine, sources, signals);
  }
  spdlog::info("stopped");
  return EXIT_SUCCESS;
}

int check(const ConfigSources& sources) {
  const CheckReport report =
      check_data_directory({.directory = config_with_data_dir(sources).data_dir});
  for (const std::string& problem : report.problems) fmt::print(stderr, "{}\n", problem);
  fmt::print("{}: {} tables, {} blocks, {} rows\n", report.problems.empty() ? "ok" : "damaged",
             report.tables, report.blocks, report.rows);
  return report.problems.empty() ? EXIT_SUCCESS : EXIT_FAILURE;
}

int run_on_deep_stack(const std::function<int()>& command) {
  int status = EXIT_FAILURE;
  {
    const DeepStackThread thread([&] {
      try {
        status = command();
      } catch (...) {
        print_report(Severity::Fatal, to_sql_error(std::current_exception()));
      }
    });
  }
  return status;
}

}  // namespace

int run_command_line(int argc, const char* const* argv) {
  ConfigSources sources;
  QueryRequest request;
  CLI::App app("AsofDB, an analytical time-series database that speaks PostgreSQL's protocol",
               "asofdb");
  app.set_version_flag("--version", "AsofDB " ASOFDB_VERSION);
  app.require_subcommand(1);
  CLI::App& serving = *app.add_subcommand("serve", "Run the server");
  add_config_flags(serving, sources, {});
  CLI::App& querying = *app.add_subcommand("query", "Run SQL with no server");
  add_query_flags(querying, request);
  add_config_flags(querying, sources,
                   {"data_dir", "threads", "memory_limit", "spill_dir", "spill_limit"});
  CLI::App& checking = *app.add_subcommand("check", "Verify a data directory that is not in use");
  add_config_flags(checking, sources, {"data_dir"});
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? EXIT_SUCCESS : usage_status;
  }

  raise_open_file_limit();
  std::signal(SIGXFSZ, SIG_IGN);  // the write then fails, and the statement with it
  start_logging();
  if (serving.parsed()) {
    std::signal(SIGPIPE, SIG_IGN);
    SignalWatcher signals;
    return run_on_deep_stack([&] { return serve(sources, signals); });
  }
  return run_on_deep_stack([&] {
    return querying.parsed() ? run_query_command(load_config(sources), request) : check(sources);
  });
}

}  // namespace asofdb
