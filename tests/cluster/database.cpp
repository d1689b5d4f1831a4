#include "cluster/database.hpp"

#include <csignal>
#include <cstdlib>
#include <optional>
#include <random>

#include "store/postgres/connection.hpp"
#include "support/process.hpp"

namespace bida::test {
namespace {

class DatabaseServer {
 public:
  DatabaseServer() {
    // The server may run as another user.
    permissions(scratch_ / ".", std::filesystem::perms::others_exec, std::filesystem::perm_options::add);
    while (!start()) {
      if (log().find("Address already in use") == std::string::npos) throw std::runtime_error(log());
    }
  }
  DatabaseServer(const DatabaseServer&) = delete;
  DatabaseServer& operator=(const DatabaseServer&) = delete;
  ~DatabaseServer() { process_->end(SIGQUIT); }

  std::string new_database() {
    const std::string name = "test" + std::to_string(++databases_);
    store::postgres::Connection admin(url_of("postgres"), "test");
    admin.set_patience(patience);
    admin.send("CREATE DATABASE " + name);
    admin.wait();
    return url_of(name);
  }

 private:
  bool start() {
    std::random_device random;
    port_ = std::to_string(std::uniform_int_distribution(10'000, 32'000)(random));
    process_.emplace(std::vector<std::string>{BIDA_CLUSTER_SCRIPT, "postgres", scratch_ / "postgres", port_},
                     std::vector<std::string>{"PGPASSWORD=test", std::string("PATH=") + std::getenv("PATH")},
                     scratch_ / ("log" + port_));
    const auto ready = [this] { return log().find("ready to accept connections") != std::string::npos; };
    return eventually([&] { return ready() || !process_->running(); }) && ready();
  }

  [[nodiscard]] std::string log() const { return read_file(scratch_ / ("log" + port_)); }
  [[nodiscard]] std::string url_of(const std::string& database) const {
    return "postgresql://bida:test@127.0.0.1:" + port_ + "/" + database;
  }

  Scratch scratch_;
  std::string port_;
  std::optional<Process> process_;
  int databases_ = 0;
};

}  // namespace

std::string new_database() {
  static DatabaseServer server;
  return server.new_database();
}

}  // namespace bida::test
