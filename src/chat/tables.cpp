#include "chat/tables.hpp"

namespace bida::chat {

const store::Schema& schema() {
  static const store::Schema all = Tables::schema();
  return all;
}

}  // namespace bida::chat
