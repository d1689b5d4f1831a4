#include "simulation.hpp"

#include <algorithm>

#include "oracle/views.hpp"
#include "workload.hpp"

namespace bida::sim {
namespace {

constexpr Millis hour_ms = 3'600'000;
constexpr Millis calm_step_ms = 500;
/// Several times the longest chain of timeouts and back-offs.
constexpr Millis longest_calm_ms = 600'000;

class Simulation {
 public:
  Simulation(std::uint64_t seed, Counters& counters, bool tracing)
      : world_(seed, counters, tracing), database_(world_, oracle_), workload_(world_, oracle_, devices_) {
    for (std::size_t number = 0; number < world_.plan.nodes; ++number) {
      nodes_.emplace_back(world_, oracle_, database_, bus_ends_, number);
    }
    for (std::size_t number = 0; number < world_.plan.devices.size(); ++number) {
      devices_.emplace_back(world_, oracle_, nodes_, number);
    }
  }

  void storm() {
    world_.run_for(dice().one_of<Millis>({0, 300, 300}));
    workload_.begin();
    for (std::int64_t action = 0; action < world_.plan.actions; ++action) {
      Device& device = dice().pick(devices_);
      harm_server();
      harm_device(dice().pick(devices_));
      if (device.link() != nullptr) harm_link(*device.link());
      workload_.act(device);
      world_.run_for(pause());
      Device& inspected = dice().pick(devices_);
      if (dice().chance(0.1) && inspected.at_head()) check_view(world_, oracle_.present(), inspected.contents());
    }
  }

  void calm() {
    world_.trace("CALM");
    world_.calm_down();
    const Millis give_up_at = world_.now() + longest_calm_ms;
    for (bool at_rest = false; !at_rest;) {
      world_.run_for(calm_step_ms);
      const bool out_of_time = world_.now() >= give_up_at;
      at_rest = lift_bans();
      for (const auto& [id, user] : oracle_.present().users) at_rest &= !user.deleting;
      for (Device& device : devices_) {
        const std::string_view unfinished = device.unfinished();
        require(unfinished.empty() || !out_of_time, "a device of ", device.user(), " never came to rest: ", unfinished);
        at_rest &= unfinished.empty();
      }
      const bool awaits_timeout = has_stream_to_time_out();
      require(!awaits_timeout || !out_of_time, "a stream is still open long after its writer went silent");
      at_rest &= !awaits_timeout;
      const bool awaits_erasing = has_erasing_overdue();
      require(!awaits_erasing || !out_of_time, "some erasing is overdue for good");
      at_rest &= !awaits_erasing;
      require(at_rest || !out_of_time, "a deletion was never finished");
    }
  }

  void audit() {
    for (const Device& device : devices_) {
      check_view(world_, oracle_.present(), device.contents());
      check_view_is_whole(world_.plan, oracle_.present(), device.contents(), device.followed());
    }
    database_.disk().fill_until(0);
    database_.lose();
    check_fresh_queries(world_, oracle_.present(), database_.open());
  }

 private:
  Dice& dice() { return world_.dice; }

  Millis pause() {
    if (dice().chance(0.02)) return dice().between(3'000, 20'000);
    return dice().between(0, dice().one_of<Millis>({0, 10, 100, 100, 1'000}));
  }

  /// Mostly short, and sometimes past every timeout.
  Millis outage() { return dice().between(1, dice().one_of<Millis>({500, 3'000, 3'000, 20'000, 20'000, 90'000})); }
  Millis clock_jump() { return dice().one_of<Millis>({-2 * hour_ms, -3'000, -50, 3'000, 2 * hour_ms}); }

  void harm_server() {
    Node& node = dice().pick(nodes_);
    if (world_.strikes(Fault::server_clock_jump)) node.move_clock(clock_jump());
    if (world_.strikes(Fault::server_disk_full)) database_.disk().fill_until(world_.now() + outage() / 8);
    if (world_.plan.has(Fault::rollback) && dice().chance(0.15)) database_.back_up();
    if (world_.strikes(Fault::rollback)) database_.roll_back();
    if (node.process() == nullptr) return;
    if (world_.strikes(Fault::engine_stall)) node.process()->stall_until(world_.now() + outage() / 4);
    if (world_.strikes(Fault::node_shutdown)) node.process()->shut_down();
    if (world_.strikes(Fault::node_crash)) node.end_process();
  }

  void harm_device(Device& device) {
    if (world_.strikes(Fault::device_clock_jump)) device.move_clock(clock_jump());
    if (world_.strikes(Fault::device_disk_full)) device.fill_disk_until(world_.now() + outage());
    if (world_.strikes(Fault::device_crash)) device.crash(outage());
  }

  void harm_link(Link& link) {
    if (world_.strikes(Fault::link_slow)) {
      link.up.slow_down(dice().between(100, 10'000));
      link.down.slow_down(dice().between(100, 10'000));
    }
    if (world_.strikes(Fault::requests_held_up)) {
      link.up.hold_until(world_.now() + outage());
      if (dice().chance(0.5)) link.down.cut();
    }
    if (world_.strikes(Fault::link_half_open)) {
      const std::uint64_t directions = dice().below(3);
      if (directions != 0) link.up.sever();
      if (directions != 1) link.down.sever();
    }
    if (world_.strikes(Fault::link_cut)) {
      link.up.cut();
      link.down.cut();
    }
  }

  /// Timeouts and chores go by the wall clock, so after it has been set back by hours they take as much longer.
  [[nodiscard]] bool is_up_to_date(const Node& node) const {
    constexpr std::uint64_t small_setback_ms = 60'000;
    return node.now().unix_ms + small_setback_ms >= oracle_.latest_commit_at();
  }

  bool has_stream_to_time_out() {
    return std::ranges::any_of(nodes_, [&](const Node& node) { return is_up_to_date(node); }) &&
           std::ranges::any_of(oracle_.present().messages, &KnownMessage::is_streaming);
  }

  bool has_erasing_overdue() {
    const Reference& known = oracle_.present();
    for (const Node& node : nodes_) {
      for (const auto& [key, chat] : known.chats) {
        if (is_up_to_date(node) && known.is_overdue(chat, world_.plan.engine.policy, node.now().unix_ms)) return true;
      }
    }
    return false;
  }

  /// A banned user's devices cannot come to rest. True once there is none.
  bool lift_bans() {
    std::vector<Result<std::string>> frames;
    for (const auto& [id, user] : oracle_.present().users) {
      if (!user.banned) continue;
      frames.emplace_back(protocol::ObjectWriter("user.ban").string("user", id).boolean("on", false).take());
    }
    if (frames.empty()) return true;
    devices_.back().use([&](client::Core& core, client::Now now) {
      if (core.ledger().totals().pending == 0) core.submit(now, frames);
    });
    return false;
  }

  World world_;
  Oracle oracle_;
  Database database_;
  LossyBus::Ends bus_ends_;
  std::deque<Node> nodes_;
  std::deque<Device> devices_;
  Workload workload_;
};

}  // namespace

void simulate(std::uint64_t seed, Counters& counters, bool tracing) {
  Simulation simulation(seed, counters, tracing);
  try {
    simulation.storm();
    simulation.calm();
    simulation.audit();
  } catch (const BeyondPromise&) {
    ++counters.runs_beyond_promise;
  }
}

}  // namespace bida::sim
