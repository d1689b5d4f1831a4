// Client::stream(): runs the app's writer between the two writes of a streamed reply.
#include "client/client_impl.hpp"

namespace bida {
namespace {

class OpenStream final : public StreamWriter {
 public:
  OpenStream(client::Driver& driver, std::string id) : driver_(driver), id_(std::move(id)) {}

  Status write(std::string_view text) override {
    return driver_.change([&](client::Core& core) -> Status {
      if (core.wipe()) return core.connection().reason;
      if (interrupted_) return Error{"closed", "the stream has been interrupted"};
      return core.stream_writers().write(id_, text);
    });
  }

  void interrupt() override { interrupted_ = true; }

  Result<std::string> close() {
    return driver_.change([&](client::Core& core) -> Result<std::string> {
      if (core.wipe()) return core.connection().reason;
      return core.stream_writers().close(client::read_clocks(), id_, interrupted_);
    });
  }

 private:
  client::Driver& driver_;
  std::string id_;
  std::atomic<bool> interrupted_ = false;
};

}  // namespace

Result<std::string> Client::stream(const std::string& chat, const std::function<void(StreamWriter&)>& write,
                                   const StreamOptions& options) {
  if (!write) return Error{"invalid", "`write` must be a function that writes the reply"};
  if (const Status started = start(); !started) return started.error();
  const Draft draft{.text = options.placeholder,
                    .data = options.data,
                    .reply_to = options.reply_to,
                    .id = options.id,
                    .mentions = options.mentions};
  const auto id = impl_->driver.change([&](client::Core& core) -> Result<std::string> {
    if (core.wipe()) return core.connection().reason;
    const client::Now now = client::read_clocks();
    const Result<std::string> send = client::send_frame(core, now, chat, draft, true);
    return send ? core.stream_writers().open(now, *send, options.must_match) : send;
  });
  if (!id) return id.error();

  OpenStream writer(impl_->driver, *id);
  try {
    write(writer);
  } catch (...) {
    writer.interrupt();
    writer.close();
    throw;
  }
  return writer.close();
}

}  // namespace bida
