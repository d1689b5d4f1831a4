#include "server/sockets/transfer_pump.hpp"

#include <boost/asio/post.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/read.hpp>

namespace bida::server {
namespace {

constexpr std::size_t least_chunk_bytes = 4 * protocol::kib;

}  // namespace

TransferPump::TransferPump(Worker& worker, FileService& files, FileService::Admitted admitted, Connection connection)
    : worker_(worker), files_(files), admitted_(std::move(admitted)), connection_(std::move(connection)) {
  ++worker_.shared().sockets;
}

// The worker's loop goes on until then, so a server that stops first stores what it has received.
TransferPump::~TransferPump() {
  files_.threads().add(admitted_.account.user,
                       [&files = files_, &sockets = worker_.shared().sockets, transfer = std::move(admitted_.transfer),
                        work = asio::make_work_guard(worker_.executor())] {
                         files.failure_of([&] { transfer->close(); });
                         --sockets;
                       });
}

void TransferPump::on_file_thread(std::function<void()> step, void (TransferPump::*next)()) {
  files_.threads().add(admitted_.account.user, [self = shared_from_this(), step = std::move(step), next,
                                                work = asio::make_work_guard(worker_.executor())]() mutable {
    if (auto failure = self->files_.failure_of(step)) self->response_ = std::move(failure);
    // This thread keeps no reference, so the connection is destroyed on its own.
    asio::post(work.get_executor(), [self = std::move(self), next] { ((*self).*next)(); });
  });
}

void TransferPump::begin() {
  if (!connection_.owner->may_wait(false, 0)) return;
  on_file_thread([this] { response_ = admitted_.transfer->begin(); }, &TransferPump::on_begun);
}

void TransferPump::on_begun() {
  if (response_) return connection_.owner->respond(*std::exchange(response_, std::nullopt));
  if (!expects_continue(connection_.parser.get())) return read_body({});
  if (!connection_.owner->may_wait(true, 0)) return;
  asio::async_write(connection_.stream, asio::buffer(continue_response),
                    [self = shared_from_this()](SocketError error, std::size_t) { self->read_body(error); });
}

void TransferPump::read_body(SocketError error) {
  auto& [owner, stream, input, parser] = connection_;
  if (error || parser.is_done()) return on_body_read(error);
  if (!owner->may_wait(true, input.capacity() + parser.get().body().capacity())) return;
  parser.eager(true);
  http::async_read_some(stream, input, parser,
                        [self = shared_from_this()](SocketError failure, std::size_t) { self->on_body_read(failure); });
}

void TransferPump::on_body_read(SocketError error) {
  if (error) return connection_.owner->on_body_failed(error);
  const boost::beast::flat_buffer& body = connection_.parser.get().body();
  if (!connection_.owner->may_wait(false, connection_.input.capacity() + body.capacity())) return;
  const std::string_view bytes(static_cast<const char*>(body.data().data()), body.size());
  on_file_thread(
      [this, bytes, are_last = connection_.parser.is_done()] { response_ = admitted_.transfer->take(bytes, are_last); },
      &TransferPump::on_body_taken);
}

// The buffers follow what the client has ready, so a fast upload takes few steps and a slow one little memory.
void TransferPump::on_body_taken() {
  if (response_) return connection_.owner->respond(*std::exchange(response_, std::nullopt));
  auto& [owner, stream, input, parser] = connection_;
  SocketError ignored;
  const std::size_t ready = stream.socket().available(ignored);
  parser.get().body().clear();
  if (ready == 0) {
    parser.get().body().shrink_to_fit();
    input.shrink_to_fit();
  }
  input.reserve(ready > least_chunk_bytes ? input.max_size() : least_chunk_bytes);
  read_body({});
}

void TransferPump::write_rest(std::uint64_t bytes) {
  bytes_to_write_ = bytes;
  if (bytes == 0) return connection_.owner->on_written({});
  if (!connection_.owner->may_wait(false, part_.size())) return;
  on_file_thread([this] { part_ = admitted_.transfer->next_part(); }, &TransferPump::write_part);
}

// Once the head has gone, a failure can be shown only by an end that comes too soon.
void TransferPump::write_part() {
  if (response_) return connection_.owner->on_written(asio::error::connection_aborted);
  if (!connection_.owner->may_wait(true, part_.size())) return;
  asio::async_write(connection_.stream, asio::buffer(part_),
                    [self = shared_from_this()](SocketError error, std::size_t bytes) {
                      if (error) return self->connection_.owner->on_written(error);
                      self->write_rest(self->bytes_to_write_ - bytes);
                    });
}

}  // namespace bida::server
