#include <atomic>
#include <future>

#include "bench/checker.hpp"
#include "bench/workloads.hpp"
#include "bida/client.hpp"
#include "files/folders.hpp"

namespace bida::bench {
namespace {

constexpr std::size_t drafts_per_call = 256;
constexpr std::size_t outbox_depth = 2048;
constexpr std::chrono::seconds patience(30);

Client open_client(const Target& target, std::size_t user, const files::TemporaryFolder& folder) {
  const BidaWire::Setup setup = target.setup(user, "");
  return *Client::open({.url = setup.endpoint.url,
                        .state = folder.path() / (std::to_string(user) + ".db"),
                        .token = [token = setup.token] { return token; }});
}

double per_second(std::uint64_t count, Clock::time_point since) {
  return static_cast<double>(count) / std::chrono::duration<double>(Clock::now() - since).count();
}

void send_numbered(Client& sender, const std::string& chat, const Plan& plan) {
  std::vector<Draft> drafts;
  for (std::uint64_t sent = 0; sent < plan.messages;) {
    drafts.resize(std::min<std::uint64_t>(drafts_per_call, plan.messages - sent));
    for (Draft& draft : drafts) Stamp{0, sent++, Clock::now()}.write(draft.text, plan.text_bytes);
    for (const auto& result : sender.send_all(chat, drafts)) result.value();
    sender.flush({patience}, outbox_depth).value();
    show_progress("sent " + std::to_string(sent));
  }
  sender.flush({patience}).value();
}

}  // namespace

// The two directions are timed in turn, so that each client has the generator's core to itself.
Report run_sdk(const Target& target, const Plan& plan) {
  // In the current folder, since the system's temporary one may be held in memory and would make syncs free.
  const files::TemporaryFolder folder("bida-bench");
  Report report;
  open_client(target, 1, folder).sync({patience}).value();
  {
    Client sender = open_client(target, 0, folder);
    sender.sync({patience}).value();
    const Clock::time_point began = Clock::now();
    send_numbered(sender, "user:" + target.name_of(1), plan);
    sender.sync({patience}).value();
    report.add("sentPerSecond", "sent and saved, a second", per_second(plan.messages, began));
  }

  Client receiver = open_client(target, 1, folder);
  std::stop_source stop;
  std::uint64_t expected = 0;
  std::atomic<std::uint64_t> missing = plan.messages;
  receiver.on_message([&](const Message& message) {
    check_next(expected, Stamp::read(message.text, plan.text_bytes));
    if (--missing == 0) stop.request_stop();
  });
  const Clock::time_point began = Clock::now();
  auto running = std::async(std::launch::async, [&] { receiver.run(stop.get_token()).value(); });
  for (std::uint64_t before = missing; running.wait_for(patience) == std::future_status::timeout;) {
    const std::uint64_t after = missing;
    if (after == before) stop.request_stop();
    before = after;
  }
  running.get();
  if (missing > 0) fail_lost(missing);
  show_progress("");
  report.add("receivedPerSecond", "received, saved and handled, a second", per_second(plan.messages, began));
  return report;
}

}  // namespace bida::bench
