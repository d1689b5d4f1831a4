#include "protocol/request.hpp"

#include <gtest/gtest.h>

#include "chat/idempotency/request_hash.hpp"

namespace bida::protocol {
namespace {

std::string canonical_of(const std::string& frame) {
  const auto request = parse_request(Json::parse(frame).value(), Limits());
  return request ? request->canonical : "refused: " + request.error().message;
}

// Stores keep hashes of these forms for ever. If one changed, a retry across an upgrade would get `id_conflict`.
TEST(Request, CanonicalFormsNeverChange) {
  const std::vector<std::pair<std::string, std::string>> forms = {
      {R"("send","chat":"user:b","text":"hi","data":{"y":1,"x":2},"replyTo":3,"sentAt":4,"system":true)",
       R"(send chat=6:user:b text=2:hi data=13:{"x":2,"y":1} replyTo=1:3 sentAt=1:4 system=4:true)"},
      {R"("edit","chat":"user:b","seq":1,"sentAt":2,"text":"x")", "edit chat=6:user:b seq=1:1 sentAt=1:2 text=1:x"},
      {R"("recall","chat":"user:b","seq":1)", "recall chat=6:user:b seq=1:1"},
      {R"("react","chat":"user:b","seq":1,"emoji":"+","on":false)", "react chat=6:user:b seq=1:1 emoji=1:+"},
      {R"("read","chat":"user:b","seq":1)", "read chat=6:user:b seq=1:1"},
      {R"("group.create","group":7,"members":["a",8],"name":"n","data":{},"owner":"a","history":"all")",
       "group.create group=1:7 members=1:a members=1:8 name=1:n data=2:{} owner=1:a history=3:all"},
      {R"("group.add","chat":"group:g","members":["a"])", "group.add chat=7:group:g members=1:a"},
      {R"("group.remove","chat":"group:g","members":["a"])", "group.remove chat=7:group:g members=1:a"},
      {R"("group.update","chat":"group:g","name":"")", "group.update chat=7:group:g name=0:"},
      {R"("block","user":"a","on":true)", "block user=1:a on=4:true"},
      {R"("mute","chat":"user:b","on":true)", "mute chat=6:user:b on=4:true"},
      {R"("user.ban","user":"a","on":true)", "user.ban user=1:a on=4:true"},
      {R"("user.delete","user":"a")", "user.delete user=1:a"},
      {R"("group.delete","chat":"group:g")", "group.delete chat=7:group:g"},
      {R"("keep","chat":"group:g","forMs":5)", "keep chat=7:group:g forMs=1:5"},
      {R"("report","reason":"r","chat":"user:b","seq":1)", "report chat=6:user:b seq=1:1 reason=1:r"},
      {R"("report.close","report":"1-2")", "report.close report=3:1-2"},
      {R"("import","chat":"user:b","messages":[{"text":"t","at":1,"from":2,"id":3}])",
       "import chat=6:user:b messages=32: id=1:3 from=1:2 at=1:1 text=1:t"},
  };
  for (const auto& [fields, form] : forms) EXPECT_EQ(canonical_of(R"({"id":"k","type":)" + fields + "}"), form);
}

TEST(Request, TheHashIsSipHash24With128Bits) {
  // The first vector of the SipHash reference implementation: the key is the bytes 0 to 15, and the input is empty.
  const std::string key("\x00\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b\x0c\x0d\x0e\x0f", 16);
  chat::hash_request("another 16 bytes", "leaves nothing behind");
  const auto hash = chat::hash_request(key, "");
  EXPECT_EQ(std::string(hash.begin(), hash.end()), "\xa3\x81\x7f\x04\xba\x25\xa8\xe6\x6d\xf6\x72\x14\xc7\x55\x02\x93");
}

TEST(Request, KeyOrderNullsAndWhoActsAreNoPartOfTheContent) {
  EXPECT_EQ(canonical_of(R"({"type":"send","id":"1","chat":"user:b","text":"\u4f60"})"),
            canonical_of(
                R"({ "text":"你", "data":null, "system":false, "as":"a", "chat":"user:b", "id":"2", "type":"send" })"));
}

TEST(Request, AMistypedFieldIsNamedRatherThanTheOneThatIsMissing) {
  EXPECT_EQ(canonical_of(R"({"type":"send","id":"1","chat":"user:b","txt":"hi"})"), "refused: unknown field `txt`");
  EXPECT_EQ(canonical_of(R"({"type":"send","id":"1","chat":"user:b","text":"a","text":"b"})"),
            "refused: repeated field `text`");
}

TEST(Request, IdsHoldNoControlCharactersOfEitherRange) {
  for (const char* bad : {"", "a\tb", "\x7f", "\xc2\x80", "\xc2\x9f"}) EXPECT_FALSE(is_valid_id(bad));
  for (const char* good : {"a b", "\xc2\xa0", "必达", "~:/"}) EXPECT_TRUE(is_valid_id(good));
  EXPECT_TRUE(is_valid_id(std::string(128, 'x')));
  EXPECT_FALSE(is_valid_id(std::string(129, 'x')));
}

}  // namespace
}  // namespace bida::protocol
