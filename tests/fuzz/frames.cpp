// Steps, in which `$` stands for the step's number:
//   aTEXT   alice sends TEXT, after connecting and saying hello if need be; b is bob, c is carol, r an admin
//           and s support
//   ATEXT   she sends it first on a new connection
//   &STEP   the step, with no pause for the engine after it
//   .a      her socket closes          ~a   it stops, or starts again, taking bytes
//   +500    that many milliseconds     !    the server crashes and starts again

#include <algorithm>
#include <array>
#include <map>
#include <memory>

#include "delivery/session.hpp"
#include "fuzz/backend.hpp"
#include "fuzz/script.hpp"
#include "fuzz/targets.hpp"

namespace bida::fuzz {
namespace {

constexpr std::string_view seat_letters = "abcrs";
constexpr std::string_view raw_seat_letters = "ABCRS";
constexpr std::array<std::string_view, 5> seat_users = {"alice", "bob", "carol", "root", "staff"};

struct Socket {
  Socket(model::ConnectionId number, Backend& backend) : id(number), session(id, backend.host(), backend.now()) {}

  model::ConnectionId id;
  delivery::Session session;
  bool stalled = false;
  bool writing = false;
  bool got_bye = false;
  std::string user;  ///< from `welcome` on
  std::uint64_t highest_pos = 0;
};

class FrameScript {
 public:
  void run(std::string_view step) {
    const bool hurried = step.size() > 1 && step[0] == '&';
    if (hurried) step.remove_prefix(1);
    const std::string_view rest = step.substr(1);
    const std::size_t target = seat_letters.find(rest.substr(0, 1));
    if (const std::size_t seat = seat_letters.find(step[0]); seat < seats_.size()) {
      if (!seats_[seat]) greet(seat);
      send(seat, rest);
    } else if (const std::size_t raw = raw_seat_letters.find(step[0]); raw < seats_.size()) {
      connect(raw);
      send(raw, rest);
    } else if (step[0] == '.' && target < seats_.size()) {
      close(seats_[target]);
    } else if (step[0] == '~' && target < seats_.size() && seats_[target]) {
      seats_[target]->stalled = !seats_[target]->stalled;
    } else if (step[0] == '+') {
      backend_.pass(std::chrono::milliseconds(leading_number(rest)));
    } else if (step[0] == '!') {
      seats_ = {};
      backend_.restart();
    }
    if (!hurried) settle();
  }

  void finish() {
    settle();
    backend_.audit();
  }

 private:
  void connect(std::size_t seat) {
    close(seats_[seat]);
    seats_[seat] = std::make_unique<Socket>(++last_id_, backend_);
  }

  void greet(std::size_t seat) {
    connect(seat);
    send(seat, protocol::ObjectWriter("hello").string("token", seat_users[seat]).string("after", "oldest").take());
  }

  void send(std::size_t seat, std::string_view text) {
    if (seats_[seat]->session.wants_input()) seats_[seat]->session.handle_message(text, backend_.now());
  }

  static void close(std::unique_ptr<Socket>& socket) {
    if (socket) socket->session.handle_closed();
    socket.reset();
  }

  void settle() {
    for (int round = 0; round < most_rounds; ++round) {
      bool moved = false;
      for (auto& socket : seats_) moved |= socket && drive(socket);
      if (!moved && !backend_.busy()) return;
      for (model::Reply& reply : backend_.step()) deliver(std::move(reply));
    }
    require(false, "the server comes to rest");
  }

  void deliver(model::Reply reply) {
    for (const auto& socket : seats_) {
      if (socket && socket->id == reply.connection) {
        return socket->session.handle_reply(std::move(reply), backend_.now());
      }
    }
  }

  /// Whether it may have more to do.
  bool drive(std::unique_ptr<Socket>& socket) {
    const model::Now now = backend_.now();
    delivery::Session& session = socket->session;
    if (session.deadline() <= now.steady) session.handle_time(now);
    if (!socket->stalled && std::exchange(socket->writing, false)) session.handle_written(now);
    if (session.status() != delivery::Session::Status::running) {
      close(socket);
      return true;
    }
    const std::string message = session.poll_message(now);
    if (message.empty()) return session.deadline() <= now.steady || backend_.busy();
    socket->writing = true;
    const protocol::Json array = required_json(message);
    require(array.is_array() && array.dump() == message, "a message is an array in compact JSON", message);
    for (const protocol::Json& frame : array.items()) check(*socket, frame, message);
    return true;
  }

  void check(Socket& socket, const protocol::Json& frame, std::string_view message) {
    const std::string_view type = frame["type"].string();
    require(!type.empty(), "a frame has a type", message);
    require(!std::exchange(socket.got_bye, type == "bye"), "nothing follows `bye`", message);
    require(socket.got_bye || (type == "welcome") == socket.user.empty(), "`welcome` comes first, and once", message);
    for (const protocol::Json& field : frame.items()) {
      require(&frame[field.key()] == &field, "a frame has each field once", message);
    }
    if (type == "welcome") {
      socket.user = frame["user"].string();
      socket.highest_pos = frame["cursor"]["pos"].integer().value_or(0);
    } else if (const auto pos = frame["pos"].integer()) {
      socket.highest_pos = std::max(socket.highest_pos, *pos);
      const std::string place = frame["at"].dump() + frame["chat"].dump();
      const std::string event = place + std::string(type) + frame["seq"].dump();
      const std::string& first = pushed_.try_emplace({socket.user, *pos}, event).first->second;
      // An event whose content has gone keeps only its place.
      const bool may_stand_in = type == "filler" || type == "invalidated";
      require(first == event || (may_stand_in && first.starts_with(place)), "a `pos` is one event", message);
    } else if (const auto head = frame["head"].integer()) {
      require(*head >= socket.highest_pos, "`head` is not below an event that came before", message);
    }
  }

  Backend backend_;
  std::array<std::unique_ptr<Socket>, seat_users.size()> seats_;
  model::ConnectionId last_id_ = 0;
  std::map<std::pair<std::string, std::uint64_t>, std::string> pushed_;
};

}  // namespace

void frames(std::string_view input) {
  FrameScript script;
  int number = 0;
  for (const std::string_view step : lines_of(input)) script.run(replaced(step, '$', std::to_string(++number)));
  script.finish();
}

}  // namespace bida::fuzz
