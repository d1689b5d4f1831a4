#pragma once

#include <array>
#include <map>
#include <tuple>
#include <vector>

#include "store/journal/disk.hpp"

namespace bida::test {

/// A Disk that never fails, whose keys a test can look at and set.
class MemoryDisk final : public store::Disk {
 public:
  using Rows = std::map<std::string, std::string, std::less<>>;

  Rows& rows(store::Space space) { return spaces_.at(static_cast<std::size_t>(space)); }

  void open() override { staged_.clear(); }

  std::optional<std::string_view> get(store::Space space, std::string_view key) override {
    const auto row = rows(space).find(key);
    if (row == rows(space).end()) return std::nullopt;
    return row->second;
  }

  void scan(store::Space space, std::string_view first, std::string_view end, const store::Visitor& visit) override {
    auto row = rows(space).lower_bound(first);
    while (row != rows(space).end() && row->first < end && visit(row->first, row->second)) ++row;
  }

  void put(store::Space space, std::string_view key, std::string_view value) override {
    staged_.emplace_back(space, key, value);
  }

  void erase(store::Space space, std::string_view key) override { staged_.emplace_back(space, key, std::nullopt); }

  void commit() override {
    for (auto& [space, key, value] : staged_) {
      if (value) {
        rows(space)[key] = std::move(*value);
      } else {
        rows(space).erase(key);
      }
    }
    staged_.clear();
  }

  void start_purge(std::string, std::string) override {}
  bool purge_done() override { return true; }

 private:
  std::array<Rows, 3> spaces_;
  std::vector<std::tuple<store::Space, std::string, std::optional<std::string>>> staged_;
};

}  // namespace bida::test
