// What only a clock that the test moves can show of files: when their bytes go, and what holds that up.

#include "jobs/file_sweep.hpp"

#include "chat/files/uploads.hpp"
#include "engine/rig.hpp"
#include "jobs/runner.hpp"
#include "store/local/keys.hpp"

namespace bida::test {
namespace {

using namespace std::chrono_literals;
using FileIds = std::vector<std::string>;

class FileSweepTest : public EngineRig, public jobs::Workspace {
 protected:
  store::Store& store() override { return store_; }
  void note_damage(const store::Damaged& /*damage*/) override {}
  void commit(model::Now at, const Decide& decide) override {
    store_.transact([&](store::Source& source) {
      chat::State state(source, at.unix_ms);
      decide(state);
      return state.take_changes();
    });
  }

  /// One of ten bytes by Ann, whose id is that digit 32 times.
  std::string create(char digit) {
    std::string id(protocol::file_id_digits, digit);
    commit(now(), [&](chat::State& state) { chat::create_upload(state, {}, {"ann"}, id, {"a.txt", "text/plain", 10}, ""); });
    return id;
  }

  void advance(const std::string& id, std::uint64_t stored) {
    commit(now(), [&](chat::State& state) {
      chat::StoredFile file = chat::find_file(state, id).value();
      chat::advance_upload(state, {}, file, stored, "");
    });
  }

  std::string send_new(char digit) {
    std::string id = create(digit);
    advance(id, 10);
    ask(ann_, "send", "'chat':'user:bo','files':[{'file':'" + id + "'}]");
    run();
    return id;
  }

  void recall(int seq) {
    ask(ann_, "recall", "'chat':'user:bo','seq':" + std::to_string(seq));
    run();
  }

  /// Gives the files whose bytes are erased after that time.
  FileIds sweep_after(std::chrono::milliseconds time) {
    move_clock(time);
    for (int step = 0; runner_.deadline() <= now().steady && step < 1000; ++step) runner_.run(now());
    EXPECT_GT(runner_.deadline(), now().steady) << "the sweep never comes to rest";
    return std::exchange(erased_, {});
  }

  std::size_t rows_left() {
    return chat::find_all<chat::StoredFile>(store_, {}).size() + chat::find_all<chat::FileChore>(store_, {}).size() +
           chat::find_all<chat::UserFile>(store_, {"ann"}).size();
  }

  model::ConnectionId ann_ = open("ann");
  bool backup_runs_ = false;
  std::string failing_;
  FileIds erased_;
  jobs::FileSweep sweep_{{[this] { return !backup_runs_; },
                          [this](const std::string& id) {
                            if (id != failing_) erased_.push_back(id);
                            return id != failing_;
                          }}};
  jobs::Runner runner_{*this, {&sweep_}};
};

TEST_F(FileSweepTest, ARecalledFileIsErasedAtOnceAndAgainLaterAndLeavesNoRow) {
  const std::string id = send_new('a');
  EXPECT_EQ(sweep_after(48h), FileIds());
  recall(1);
  EXPECT_EQ(sweep_after(1s), FileIds{id});
  EXPECT_EQ(sweep_after(14min), FileIds());
  EXPECT_EQ(sweep_after(1min), FileIds{id});
  EXPECT_EQ(rows_left(), 0);
}

TEST_F(FileSweepTest, AnUploadExpiresADayAfterItsLastStoredByte) {
  const std::string id = create('a');
  EXPECT_EQ(sweep_after(20h), FileIds());
  advance(id, 5);
  EXPECT_EQ(sweep_after(23h), FileIds());
  EXPECT_EQ(sweep_after(1h), FileIds{id});
}

TEST_F(FileSweepTest, BytesStayUntilABackupHasEnded) {
  const std::string id = send_new('a');
  backup_runs_ = true;
  recall(1);
  EXPECT_EQ(sweep_after(1h), FileIds());
  backup_runs_ = false;
  EXPECT_EQ(sweep_after(1s), FileIds{id});
}

TEST_F(FileSweepTest, AFileThatCannotBeErasedHoldsUpNoOtherAndIsTriedAgain) {
  const std::string first = failing_ = send_new('a');
  const std::string second = send_new('b');
  recall(1);
  recall(2);
  EXPECT_EQ(sweep_after(1s), FileIds());
  EXPECT_EQ(sweep_after(1s), FileIds{second});
  failing_.clear();
  EXPECT_EQ(sweep_after(1min), FileIds{first});
}

TEST_F(FileSweepTest, ADamagedRowHoldsUpNoOtherExpiryAndExpiresAfterItsRepair) {
  const std::string damaged = create('a');
  const std::string sound = create('b');
  restart();
  const std::string key = store::key_of(chat::StoredFile::table, "") + damaged;
  disk_.damage(store::Space::index, key, key);
  EXPECT_EQ(sweep_after(24h), FileIds{sound});
  EXPECT_EQ(sweep_after(1h), FileIds{sound});
  disk_.repair();
  EXPECT_EQ(sweep_after(23h), FileIds{damaged});
}

TEST_F(FileSweepTest, DeletingAUserErasesMoreUploadsThanOneStepTakes) {
  constexpr std::size_t uploads = 200;
  commit(now(), [&](chat::State& state) {
    for (std::size_t index = 0; index < uploads; ++index) {
      chat::create_upload(state, {}, {"ann"}, std::string(29, 'a') + std::to_string(100 + index), {"a", "b", 1}, "");
    }
  });
  ask(open("admin"), "user.delete", "'user':'ann'");
  run();
  EXPECT_FALSE(stored_user("ann").deleting);
  EXPECT_EQ(sweep_after(1s).size(), uploads);
}

}  // namespace
}  // namespace bida::test
