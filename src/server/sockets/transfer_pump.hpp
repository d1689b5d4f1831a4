#pragma once

#include <boost/beast/core/flat_buffer.hpp>

#include "server/files/file_service.hpp"
#include "server/sockets/http_messages.hpp"

namespace bida::server {

/// Moves one request's bytes between its socket and its Transfer. It does one thing at a time: it reads, writes, or
/// waits for a file thread. So it holds one chunk, and the slower side sets the pace. It lives on its worker's thread.
class TransferPump : public std::enable_shared_from_this<TransferPump> {
 public:
  /// The connection whose request it is. Any call may come after that has been dropped.
  class Owner {
   public:
    virtual ~Owner() = default;

    /// The pump is about to wait for its client, or else for a file thread, and holds so many bytes. False if the
    /// request is to end instead, which the owner then sees to.
    virtual bool may_wait(bool for_client, std::size_t buffer_bytes) = 0;
    /// The request's body is no longer read. For a response with more than its body, call write_rest() after that.
    virtual void respond(Response response) = 0;
    /// Reading the request's body has failed, or was cancelled.
    virtual void on_body_failed(SocketError error) = 0;
    virtual void on_written(SocketError error) = 0;
  };

  struct Connection {
    std::shared_ptr<Owner> owner;
    tls::Stream& stream;
    boost::beast::flat_buffer& input;
    HttpParser& parser;
  };

  /// It counts as a socket, for the file that its transfer has open.
  TransferPump(Worker& worker, FileService& files, FileService::Admitted admitted, Connection connection);
  TransferPump(const TransferPump&) = delete;
  TransferPump& operator=(const TransferPump&) = delete;
  /// Has the transfer closed.
  ~TransferPump();

  void begin();
  /// Writes the last `bytes` of the response, and then tells the owner.
  void write_rest(std::uint64_t bytes);

 private:
  /// Runs `step` on a file thread, and then `next` on this one, with `response_` set if the step has failed.
  void on_file_thread(std::function<void()> step, void (TransferPump::*next)());
  void on_begun();
  void read_body(SocketError error);
  void on_body_read(SocketError error);
  void on_body_taken();
  void write_part();

  Worker& worker_;
  FileService& files_;
  FileService::Admitted admitted_;
  Connection connection_;
  std::optional<Response> response_;
  std::string part_;
  std::uint64_t bytes_to_write_ = 0;
};

}  // namespace bida::server
