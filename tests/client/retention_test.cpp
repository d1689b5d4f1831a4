// Expiry, reports and a group's deletion, against the real server.
#include <chrono>

#include "client/live.hpp"

namespace bida::test {
namespace {

class Retention : public Live {
 protected:
  static constexpr const char* team = "group:~team";
  static constexpr std::uint64_t day_ms = 86'400'000;

  Retention() { stored(alice, alice->create_group({.group = "~team", .members = {"bob"}})); }

  static void stored(Device& device, const Result<std::string>& id) { device->wait_for(*id, patiently).value(); }

  /// Keeping messages for a day then expires exactly those that are older.
  void import_numbered(int first, int last, std::chrono::hours age) {
    const auto time = std::chrono::system_clock::now() - age;
    const auto at = std::chrono::duration_cast<std::chrono::milliseconds>(time.time_since_epoch()).count();
    std::string frame = R"({"type":"import","chat":"group:~team","messages":[)";
    for (const std::string& number : numbered(first, last)) {
      frame += R"({"from":"alice","id":)" + number;
      frame += R"(,"text":")" + number;
      frame += R"(","at":)" + std::to_string(at) + "},";
    }
    frame.back() = ']';
    stored(admin, admin->submit(frame + "}"));
  }

  static Texts texts_shown(const MessageWindow& window) {
    Texts texts;
    const WindowContents contents = window.contents().value();
    for (const Message& message : contents.messages) texts.push_back(message.text);
    return texts;
  }

  MessageWindow window_at(std::uint64_t around) {
    MessageWindow window = bob->window(team, around).value();
    window.wait_until_loaded(patiently).value();
    return window;
  }

  Device admin{server, "root", true};
};

TEST_F(Retention, ExpiredMessagesLeaveTheStoreThePinsAndTheWindowsAndTheOthersStay) {
  import_numbered(1, 300, std::chrono::hours(72));
  import_numbered(301, 400, std::chrono::hours(1));
  for (const std::uint64_t seq : {2U, 310U}) stored(alice, alice->pin(team, seq));
  EXPECT_EQ(bob.texts(team), numbered(1, 400));
  const MessageWindow stranded = window_at(50);
  const MessageWindow straddling = window_at(300);
  EXPECT_EQ(texts_shown(straddling), numbered(275, 324));

  stored(alice, alice->keep(team, day_ms));
  EXPECT_TRUE(eventually([&] { return texts_shown(stranded) == numbered(301, 350); }));
  EXPECT_EQ(texts_shown(straddling), numbered(301, 324));
  EXPECT_FALSE(straddling.contents()->has_older);
  EXPECT_EQ(bob->messages(team, {.limit = SIZE_MAX})->size(), 100U);
  bob.sync();
  const Chat chat = bob->find_chat(team)->value();
  EXPECT_EQ(chat.pins, std::vector<std::uint64_t>{310});
  EXPECT_EQ(chat.keep_ms, day_ms);
}

TEST_F(Retention, AReportMadeOfflineReachesTheStaffAndOutlastsTheGroup) {
  alice.deliver(team, {"Rude"});
  bob.sync();
  bob.reopen();
  stored(bob, bob->report(team, 1, "Not nice"));

  stored(alice, alice->delete_group(team));
  EXPECT_TRUE(eventually([&] { return bob->chats()->empty(); }));
  EXPECT_TRUE(bob->messages(team)->empty());
  const std::string reports = admin->query(R"({"type":"reports"})", patiently).value();
  EXPECT_TRUE(mentions(reports, "Rude") && mentions(reports, "Not nice")) << reports;
}

}  // namespace
}  // namespace bida::test
