#include "cli/archive/importer.hpp"

#include <deque>
#include <exception>
#include <thread>

#include "chat/files/requests.hpp"

namespace bida::cli::archive {
namespace {

/// Chats that are under way at once. Their requests share commits, which is what makes small chats fast.
constexpr std::size_t import_threads = 16;
constexpr std::uint64_t users_at_once = 100;

/// Calls `step` on each writer's own thread until it says that nothing is left.
void share_out(std::deque<Writer>& writers, Stop& stop, const std::function<bool(Writer&)>& step) {
  std::mutex mutex;
  std::exception_ptr first_failure;
  std::vector<std::jthread> threads;
  threads.reserve(writers.size());
  for (Writer& writer : writers) {
    threads.emplace_back([&, own = &writer] {
      try {
        while (step(*own)) throw_if_stopped(stop);
      } catch (...) {
        const std::lock_guard lock(mutex);
        if (!first_failure) first_failure = std::current_exception();
        stop.request();
      }
    });
  }
  threads.clear();
  if (first_failure) std::rethrow_exception(first_failure);
}

void set_profile_with_avatar(Writer& writer, const SpooledUser& user) {
  const LocalFile avatar = LocalFile::from_json(Json::parse(user.avatar_file).value_or(Json()));
  const Write write{"profile.set", user.user, "", user.place, user.profile + user.avatar_file};
  const std::optional<Answer> answer = writer.apply_with_files(write, [&](const Writer::FileIds& id_of) {
    return ObjectWriter().fields(user.profile).string("avatar", protocol::path_of_file(id_of(avatar))).take_fields();
  });
  if (answer && !answer->is_ok()) writer.report_refusal(user.place, *answer);
}

void set_profiles(Writer& writer, const std::vector<SpooledUser>& users) {
  std::vector<Write> writes;
  for (const SpooledUser& user : users) {
    if (!user.avatar_file.empty()) {
      set_profile_with_avatar(writer, user);
    } else if (!user.profile.empty()) {
      writes.push_back({"profile.set", user.user, user.profile, user.place});
    }
  }
  writer.apply_all(writes);
}

void block_and_ban(Writer& writer, const std::vector<SpooledUser>& users) {
  const auto turning_on = [](std::string_view user) {
    return ObjectWriter().string("user", user).boolean("on", true).take_fields();
  };
  std::vector<Write> bans;
  for (const SpooledUser& user : users) {
    std::vector<Write> blocks;
    const Json blocked = Json::parse(user.blocks).value_or(Json());
    for (const Json& other : blocked.items()) {
      const std::string id = other.is_string() ? std::string(other.string()) : other.dump();
      blocks.push_back({"block", user.user, turning_on(id), user.place});
    }
    writer.apply_all(blocks);
    if (user.banned) bans.push_back({"user.ban", "", turning_on(user.user), user.place});
  }
  writer.apply_all(bans);
}

}  // namespace

void send_spool(ImportJob& job, Stop& stop) {
  std::deque<Writer> writers;
  while (writers.size() < import_threads) writers.emplace_back(job);
  const auto for_all_users = [&](void (*write)(Writer&, const std::vector<SpooledUser>&)) {
    Spool::Cursor cursor;
    share_out(writers, stop, [&](Writer& writer) {
      const std::vector<SpooledUser> users = job.spool.next_users(cursor, users_at_once);
      write(writer, users);
      return !users.empty();
    });
  };

  for_all_users(set_profiles);
  Spool::Cursor cursor;
  share_out(writers, stop, [&](Writer& writer) {
    const std::optional<SpooledChat> chat = job.spool.next_chat(cursor);
    if (chat) import_chat(job, writer, *chat);
    return chat.has_value();
  });
  // These come last, since a block or a ban would refuse the pins and mutes that are made `as` a user.
  for_all_users(block_and_ban);
}

}  // namespace bida::cli::archive
