// MessageWindow: the app's handle on one of the core's windows.
#include "client/client_impl.hpp"

namespace bida {
namespace {

using client::PageRequest;

Status check_page_request(const client::Core& core, const std::string& chat, const PageRequest& request) {
  if (request.limit == 0) return Error{"invalid", "`limit` must be at least 1"};
  if (request.seq > protocol::max_integer) return Error{"invalid", "a seq must be below 2^53"};
  const auto checked =
      client::check_request(protocol::ObjectWriter("history").string("chat", chat).take(), core.limits());
  if (!checked) return checked.error();
  return Done{};
}

}  // namespace

class MessageWindow::Impl {
 public:
  Impl(std::weak_ptr<Client::Impl> owner, client::WindowId id, std::string chat)
      : owner_(std::move(owner)), id_(id), chat_(std::move(chat)) {}
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;

  ~Impl() {
    if (const auto owner = owner_.lock()) {
      owner->driver.read([this](client::Core& core) -> Status {
        core.windows().close(id_);
        return Done{};
      });
    }
  }

  const std::string& chat() const { return chat_; }

  Result<WindowContents> contents() const {
    const auto owner = owner_.lock();
    if (!owner) return client::closed_error();
    return owner->driver.read([this](client::Core& core) -> Result<WindowContents> {
      return core.windows().contents(id_, client::read_clocks());
    });
  }

  Status wait_until_loaded(const Wait& wait) const {
    const auto owner = owner_.lock();
    if (!owner) return client::closed_error();
    if (Status started = owner->start(); !started) return started;
    return await_outcome(owner->driver, wait, [this](client::Core& core) { return core.windows().first_load(id_); });
  }

  Status load(PageRequest request, const Wait& wait) const {
    const auto owner = owner_.lock();
    if (!owner) return client::closed_error();
    if (Status started = owner->start(); !started) return started;
    request.limit = std::min(request.limit, client::Excerpt::max_messages);
    const auto call = owner->driver.change([&](client::Core& core) -> Result<client::CallId> {
      if (const Status checked = check_page_request(core, chat_, request); !checked) return checked.error();
      return core.windows().call(id_, request);
    });
    if (!call) return call.error();
    const Status waited =
        await_outcome(owner->driver, wait, [&](client::Core& core) { return core.windows().outcome(*call); });
    // The page may have come since the wait gave up, and a call that has changed the window must not report a failure.
    return owner->driver.change([&](client::Core& core) {
      Status outcome = core.windows().outcome(*call).value_or(waited);
      core.windows().release(id_, *call);
      return outcome;
    });
  }

 private:
  static Status await_outcome(client::Driver& driver, const Wait& wait,
                              const std::function<std::optional<Status>(client::Core&)>& probe) {
    std::optional<Status> outcome;
    const Status waited = driver.await(wait, [&](client::Core& core) {
      outcome = probe(core);
      return outcome.has_value();
    });
    return outcome.value_or(waited);
  }

  std::weak_ptr<Client::Impl> owner_;
  client::WindowId id_;
  std::string chat_;
};

Result<MessageWindow> Client::window(const std::string& chat, std::uint64_t around) {
  const PageRequest first_page = PageRequest::at(around);
  const auto id = impl_->driver.change([&](client::Core& core) -> Result<client::WindowId> {
    if (core.wipe()) return core.connection().reason;
    if (const Status checked = check_page_request(core, chat, first_page); !checked) return checked.error();
    return core.windows().open(chat, first_page);
  });
  if (!id) return id.error();
  return MessageWindow(std::make_unique<MessageWindow::Impl>(impl_, *id, chat));
}

MessageWindow::MessageWindow(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
MessageWindow::MessageWindow(MessageWindow&& other) noexcept = default;
MessageWindow& MessageWindow::operator=(MessageWindow&& other) noexcept = default;
MessageWindow::~MessageWindow() = default;

const std::string& MessageWindow::chat() const {
  return impl_->chat();
}

Result<WindowContents> MessageWindow::contents() const {
  return impl_->contents();
}

Status MessageWindow::wait_until_loaded(const Wait& wait) {
  return impl_->wait_until_loaded(wait);
}

Status MessageWindow::load_older(std::size_t limit, const Wait& wait) {
  return impl_->load({.kind = PageRequest::Kind::before, .limit = limit}, wait);
}

Status MessageWindow::load_newer(std::size_t limit, const Wait& wait) {
  return impl_->load({.kind = PageRequest::Kind::after, .limit = limit}, wait);
}

Status MessageWindow::move_to(std::uint64_t seq, const Wait& wait) {
  return impl_->load(PageRequest::at(seq), wait);
}

}  // namespace bida
