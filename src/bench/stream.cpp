// One streamed reply in a group, and then a change of its writer's name, as the members who are online get them.

#include <fmt/format.h>

#include "bench/admin.hpp"
#include "bench/busy/bystanders.hpp"
#include "bench/schedule.hpp"

namespace bida::bench {
namespace {

constexpr std::size_t reply_bytes = 5000;
constexpr std::uint64_t pieces_per_second = 10;
constexpr std::size_t chatting_bystanders = 100;
constexpr std::uint64_t bystanders_messages_per_second = 500;

/// What all followers share.
struct Reply {
  std::string text;
  std::size_t piece_bytes = 0;
  std::vector<Clock::time_point> written_at;  ///< of each piece
  Clock::time_point renamed_at;
  Histogram piece_waits;
  Histogram name_waits;
  std::uint64_t frame_bytes = 0;
  std::size_t followers_done = 0;
};

class Follower final : public Device {
 public:
  Follower(Loop& loop, Setup setup, Reply& reply) : Device(loop, std::move(setup)), reply_(reply) {}

 private:
  void check_signal(std::string_view frame) override {
    if (frame.starts_with("profiles")) reply_.name_waits.add(Clock::now() - reply_.renamed_at);
    if (!frame.starts_with("stream")) return;
    const std::string_view news = string_after(frame, R"("text")");
    const bool appends = frame.find(R"("append")") != std::string_view::npos;
    if (appends != (shown_bytes_ > 0) || reply_.text.compare(shown_bytes_, news.size(), news) != 0) {
      throw std::runtime_error("a follower was shown other text than was written");
    }
    const std::size_t first_piece = shown_bytes_ / reply_.piece_bytes;
    shown_bytes_ += news.size();
    for (std::size_t piece = first_piece; piece < shown_bytes_ / reply_.piece_bytes; ++piece) {
      reply_.piece_waits.add(Clock::now() - reply_.written_at.at(piece));
    }
    reply_.frame_bytes += frame.size();
    if (shown_bytes_ == reply_.text.size()) ++reply_.followers_done;
  }

  Reply& reply_;
  std::size_t shown_bytes_ = 0;
};

class StreamRun {
 public:
  StreamRun(const Target& target, const Plan& plan)
      : target_(target), plan_(plan), group_(target.prefix + "-stream"), author_(target.prefix + "-author") {}

  Report run(std::size_t members) {
    admin_.ask(create_group_request(group_, {author_}));
    admin_.enrol(group_, 0, members - 1);
    admin_.ask(as_user(author_, fmt::format(R"("type":"send","chat":"group:{}","streaming":true)", group_)));
    follow();

    Target others = target_;
    others.prefix += "-live";
    const Plan chat{
        .users = chatting_bystanders, .text_bytes = plan_.text_bytes, .rate = bystanders_messages_per_second};
    const Bystanders::Waits waits = while_bystanders_chat(others, chat, [this] { write(); });
    admin_.ask(about_reply("edit", reply_.text));
    rename();

    Report report;
    report.add("members", "members", static_cast<double>(members));
    report.add("followers", "followers", static_cast<double>(followers_.size()));
    report.add("pieces", "pieces written", static_cast<double>(reply_.written_at.size()));
    report.add("textBytes", "their text (bytes)", static_cast<double>(reply_.text.size()));
    report.add("followerBytes", "their frames, for each follower (bytes)",
               static_cast<double>(reply_.frame_bytes) / static_cast<double>(followers_.size()));
    report.add("p50Ms", "from writing a piece to showing it, p50 (ms)", reply_.piece_waits.quantile_ms(0.5), 2);
    report.add("p99Ms", "  p99 (ms)", reply_.piece_waits.quantile_ms(0.99), 2);
    report.add("bystanderP50Ms", "bystanders meanwhile, p50 (ms)", waits.received.quantile_ms(0.5), 2);
    report.add("bystanderMaxMs", "  longest (ms)", waits.received.quantile_ms(1), 2);
    report.add("renameMs", "until all have heard of a new name (ms)", reply_.name_waits.quantile_ms(1), 2);
    return report;
  }

 private:
  [[nodiscard]] std::string about_reply(std::string_view type, std::string_view text) const {
    return as_user(author_, fmt::format(R"("type":"{}","chat":"group:{}","seq":1,"text":"{}")", type, group_, text));
  }

  void follow() {
    for (std::size_t user = 0; user + 1 < plan_.users; ++user) {
      Follower& follower = *followers_.emplace_back(std::make_unique<Follower>(loop_, target_.setup(user, ""), reply_));
      follower.ask(fmt::format(R"("type":"stream.follow","chat":"group:{}","seq":1)", group_));
      follower.ask(fmt::format(R"("type":"profiles","users":["{}"])", author_));
      loop_.turn({});
    }
    const auto is_waiting = [](const auto& follower) { return follower->unanswered() > 0; };
    wait_for_all([&] { return static_cast<std::size_t>(std::ranges::count_if(followers_, is_waiting)); },
                 [&] { turn(); });
  }

  void write() {
    const auto pieces = static_cast<std::size_t>(plan_.duration.count()) * pieces_per_second / 1000 + 1;
    reply_.piece_bytes = std::max<std::size_t>(reply_bytes / pieces, 1);
    for (std::size_t piece = 0; piece < pieces; ++piece)
      reply_.text.append(reply_.piece_bytes, static_cast<char>('a' + piece % 26));

    Device& writer = writer_.emplace(loop_, target_.setup(plan_.users, "", true));
    Schedule schedule(pieces_per_second);
    while (reply_.written_at.size() < pieces) {
      if (schedule.take(Clock::now())) {
        reply_.written_at.push_back(Clock::now());
        writer.ask(about_reply("stream",
                               std::string_view(reply_.text).substr(0, reply_.written_at.size() * reply_.piece_bytes)));
      }
      turn();
    }
    wait_for_all([&] { return followers_.size() - reply_.followers_done; }, [&] { turn(); });
  }

  void rename() {
    reply_.renamed_at = Clock::now();
    writer_->ask(as_user(author_, R"("type":"profile.set","name":"Tutor")"));
    wait_for_all([&] { return followers_.size() - reply_.name_waits.count(); }, [&] { turn(); });
  }

  void turn() {
    if (const auto index = pings_.take(Clock::now())) followers_.at(*index)->keep_alive();
    loop_.turn(std::chrono::milliseconds(1));
  }

  const Target& target_;
  const Plan& plan_;
  std::string group_;  ///< its id
  std::string author_;
  Admin admin_{target_};
  Reply reply_;
  Loop loop_;
  std::vector<std::unique_ptr<Follower>> followers_;
  PingRota pings_{plan_.users - 1};
  std::optional<Device> writer_;
};

}  // namespace

Report run_stream(const Target& target, const Plan& plan, std::size_t members) {
  return StreamRun(target, plan).run(members);
}

}  // namespace bida::bench
