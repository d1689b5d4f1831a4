// MessageWindow: the app's handle on one of the core's windows.
#include "client/client_impl.hpp"

namespace bida {

using client::PageRequest;

class MessageWindow::Impl {
 public:
  Impl(std::weak_ptr<Client::Impl> of_client, client::WindowId window, std::string in_chat)
      : weak_owner(std::move(of_client)), id(window), chat(std::move(in_chat)) {}
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;

  ~Impl() {
    if (const auto owner = weak_owner.lock()) {
      owner->driver.read([this](client::Core& core) -> Status {
        core.windows().close(id);
        return Done{};
      });
    }
  }

  Status load(PageRequest request, const Wait& wait) const {
    const auto owner = weak_owner.lock();
    if (!owner) return client::closed_error();
    if (Status started = owner->start(); !started) return started;
    request.limit = std::min(request.limit, client::Excerpt::max_messages);
    const auto call = owner->driver.change([&](client::Core& core) -> Result<client::CallId> {
      if (const Status checked = check_page_request(chat, request, core.limits()); !checked) return checked.error();
      return core.windows().call(id, request);
    });
    if (!call) return call.error();
    const Status waited =
        owner->driver.await_result<Done>(wait, [&](client::Core& core) { return core.windows().outcome(*call); });
    // The page may have come since the wait gave up, and a call that has changed the window must not report a failure.
    return owner->driver.change([&](client::Core& core) {
      Status outcome = core.windows().outcome(*call).value_or(waited);
      core.windows().release(id, *call);
      return outcome;
    });
  }

  const std::weak_ptr<Client::Impl> weak_owner;
  const client::WindowId id;
  const std::string chat;
};

Result<MessageWindow> Client::window(const std::string& chat, std::uint64_t around) {
  const PageRequest first_page = PageRequest::at(around);
  const auto id = impl_->driver.change([&](client::Core& core) -> Result<client::WindowId> {
    if (core.wipe()) return core.connection().reason;
    if (const Status checked = check_page_request(chat, first_page, core.limits()); !checked) return checked.error();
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
  return impl_->chat;
}

Result<WindowContents> MessageWindow::contents() const {
  const auto owner = impl_->weak_owner.lock();
  if (!owner) return client::closed_error();
  return owner->driver.show([&](client::Core& core) -> Result<WindowContents> {
    WindowContents contents = core.windows().contents(impl_->id, client::read_clocks());
    core.stream_follower().show(contents.messages);
    core.uploader().show(contents.messages, owner->driver.copies().path());
    return contents;
  });
}

Status MessageWindow::wait_until_loaded(const Wait& wait) {
  const auto owner = impl_->weak_owner.lock();
  if (!owner) return client::closed_error();
  if (Status started = owner->start(); !started) return started;
  return owner->driver.await_result<Done>(wait,
                                          [&](client::Core& core) { return core.windows().first_load(impl_->id); });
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
