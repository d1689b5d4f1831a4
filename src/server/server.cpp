#include "server/server.hpp"

#include <sched.h>
#include <sys/resource.h>

#include <boost/asio/signal_set.hpp>
#include <csignal>

#include "engine/engine.hpp"
#include "server/backend.hpp"
#include "server/listener.hpp"
#include "server/log.hpp"

namespace bida::server {
namespace {

/// How the process's file descriptors are shared out, so that a crowd of sockets never leaves the store without one.
struct Descriptors {
  std::size_t tables;
  std::size_t sockets;
};

Descriptors share_descriptors(std::size_t threads) {
  constexpr std::size_t min_tables = 20;
  constexpr std::size_t max_tables = 1024;
  constexpr std::size_t others = 24;
  constexpr std::size_t per_thread = 3;
  constexpr std::size_t tables_divisor = 8;

  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  if (const rlimit raised{limit.rlim_max, limit.rlim_max}; setrlimit(RLIMIT_NOFILE, &raised) == 0) limit = raised;
  const std::size_t tables = std::clamp<std::size_t>(limit.rlim_cur / tables_divisor, min_tables, max_tables);
  const std::size_t reserved = tables + others + per_thread * threads;
  if (limit.rlim_cur <= reserved) {
    throw std::runtime_error("the limit on open files (ulimit -n) must be above " + std::to_string(reserved));
  }
  return {tables, limit.rlim_cur - reserved};
}

void deal_out(std::vector<model::Reply> replies, std::deque<Worker>& workers) {
  if (workers.size() == 1) return workers[0].deliver(std::move(replies));
  std::vector<std::vector<model::Reply>> shares(workers.size());
  for (model::Reply& reply : replies) shares[reply.connection % workers.size()].push_back(std::move(reply));
  for (std::size_t i = 0; i < workers.size(); ++i) {
    if (!shares[i].empty()) workers[i].deliver(std::move(shares[i]));
  }
}

/// The first runs on this thread.
void run_workers(std::deque<Worker>& workers) {
  std::vector<std::jthread> threads;
  for (std::size_t i = 1; i < workers.size(); ++i) threads.emplace_back([&worker = workers[i]] { worker.run(); });
  workers[0].run();
}

}  // namespace

std::size_t usable_cores() {
  cpu_set_t cores{};
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<std::size_t>(CPU_COUNT(&cores)) : 1;
}

void serve(const Settings& settings, const std::function<void(const Address&)>& on_ready) {
  // A file that may grow no further is a failed write like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  const Descriptors descriptors = share_descriptors(settings.threads);
  WebFiles web_files = settings.web_dir.empty() ? embedded_web_files() : read_web_files(settings.web_dir);
  EngineThread engine;
  const std::unique_ptr<Backend> backend = open_backend(settings, descriptors.tables, engine);
  engine::Engine logic(backend->store(), backend->bus(), settings.engine);
  const Tokens tokens(backend->secret());

  const protocol::Limits& limits = settings.engine.policy.limits;
  const Routes routes(tokens, std::move(web_files), settings.demo, [&] { return engine.ready(); });
  delivery::RateLimiter rate_limiter(limits);
  const auto check_token = [&](std::string_view token, std::uint64_t unix_ms) { return tokens.check(token, unix_ms); };
  Shared shared{engine, routes};
  std::deque<Worker> workers;
  for (std::size_t i = 0; i < settings.threads; ++i) {
    workers.emplace_back(shared, delivery::Host{limits, settings.hello_timeout, check_token, &rate_limiter}, i,
                         settings.threads);
  }
  Listener listener(settings.listen, workers, descriptors.sockets);
  asio::signal_set signals(workers[0].executor(), SIGTERM, SIGINT);
  signals.async_wait([&](SocketError, int) {
    log_info("stopping");
    listener.close();
    for (Worker& worker : workers) worker.shut_down();
  });

  on_ready({settings.listen.ip, listener.port()});
  engine.start(logic, [&](std::vector<model::Reply> replies) { deal_out(std::move(replies), workers); });
  // However this ends, the engine's thread stops before what it uses is destroyed.
  const std::unique_ptr<EngineThread, void (*)(EngineThread*)> stopper(&engine,
                                                                       [](EngineThread* thread) { thread->stop(); });
  run_workers(workers);
}

}  // namespace bida::server
