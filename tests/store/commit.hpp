#pragma once

#include "chat/tables.hpp"

namespace bida::test {

/// Changes that a test spells out, as in `Commit().put(User{"al"}).insert("al", Link{"group:g"})`. It also takes
/// records that only a test declares.
class Commit : public store::Changes {
 public:
  Commit& insert(const auto& record) { return insert("", record); }
  Commit& put(const auto& record) { return put("", record); }
  Commit& erase(const auto& record) { return erase("", record); }
  Commit& insert(std::string_view owner, const auto& record) { return with(store::Change::Op::insert, owner, record); }
  Commit& put(std::string_view owner, const auto& record) { return with(store::Change::Op::put, owner, record); }
  Commit& erase(std::string_view owner, const auto& record) { return with(store::Change::Op::erase, owner, record); }

  template <class Record>
  Commit& trim(std::string_view owner, std::uint64_t after, std::uint64_t last) {
    chat::add_trim<Record>(*this, owner, after, last);
    return *this;
  }

 private:
  template <class Record>
  Commit& with(store::Change::Op op, std::string_view owner, const Record& record) {
    protocol::Buffer item;
    protocol::Buffer value;
    store::encode_item(item, record);
    if (op != store::Change::Op::erase) store::encode_fields(value, record);
    add({&Record::table, op, owner, item.view(), value.view()});
    return *this;
  }
};

}  // namespace bida::test
