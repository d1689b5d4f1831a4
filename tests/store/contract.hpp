// What every store::Store must do. To hold a store to it, link bida_store_contract and write:
//
//     INSTANTIATE_TEST_SUITE_P(Mine, StoreContract, testing::Values(StoreKind{"name", make_home}), name_of_kind);
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <memory>

#include "store/commit.hpp"
#include "store/store.hpp"
#include "store/workload.hpp"

namespace bida::test {

/// A place that keeps one store's data, such as a folder or a database. It starts empty.
class StoreHome {
 public:
  virtual ~StoreHome() = default;
  /// As a new process would. The store that was opened before has been destroyed.
  virtual std::unique_ptr<store::Store> open() = 0;
};

struct StoreKind {
  std::string name;
  std::function<std::unique_ptr<StoreHome>()> make_home;

  friend std::ostream& operator<<(std::ostream& out, const StoreKind& kind) { return out << kind.name; }
};

inline std::string name_of_kind(const testing::TestParamInfo<StoreKind>& info) {
  return info.param.name;
}

class StoreContract : public testing::TestWithParam<StoreKind> {
 protected:
  void reopen();
  /// To the store and the model.
  void commit(const store::Changes& changes);
  void commit_some(int commits);
  /// Takes it in a transaction that commits nothing.
  std::uint64_t next_number();

  std::unique_ptr<StoreHome> home_ = GetParam().make_home();
  std::unique_ptr<store::Store> store_ = home_->open();
  ModelStore model_;
  Workload workload_{1};
};

/// For changes that depend on nothing that is stored.
void commit_to(store::Store& store, const store::Changes& changes);

/// What `reading` gives in one read of `store`.
template <class Reading>
auto read_from(store::Store& store, const Reading& reading) {
  std::invoke_result_t<Reading, store::Source&> result;
  store.read_once([&](store::Source& source) { result = reading(source); });
  return result;
}

/// Calls purge_erased() until it has no more to do.
void purge_fully(store::Store& store);

}  // namespace bida::test
