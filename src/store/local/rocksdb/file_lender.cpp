#include "store/local/rocksdb/file_lender.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>

#include "protocol/json.hpp"
#include "store/store.hpp"

namespace bida::store {
namespace {

constexpr timeval loan_timeout{.tv_sec = 60};
constexpr std::chrono::milliseconds accept_retry_pause(100);

files::Descriptor new_unix_socket() {
  return {::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"};
}

struct BackupAddress {
  sockaddr_un address{.sun_family = AF_UNIX};
  socklen_t size = 0;
  uid_t owner = 0;

  explicit BackupAddress(const std::filesystem::path& data_folder) {
    const std::string lock = data_folder / "lock";
    struct stat facts {};
    if (::stat(lock.c_str(), &facts) != 0) files::throw_errno(lock);
    const std::string name = "bida-backup-" + std::to_string(facts.st_dev) + "-" + std::to_string(facts.st_ino);
    // The zero byte before the name puts it in the abstract namespace.
    name.copy(&address.sun_path[1], name.size());
    size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + name.size());
    owner = facts.st_uid;
  }

  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address); }
};

bool is_trusted_user(uid_t user, uid_t owner) {
  return user == 0 || user == owner;
}

bool is_trusted(int socket, uid_t owner) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return ::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && is_trusted_user(peer.uid, owner);
}

void set_timeouts(int socket) {
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    if (::setsockopt(socket, SOL_SOCKET, option, &loan_timeout, sizeof loan_timeout) != 0)
      files::throw_errno("setsockopt");
  }
}

std::string offer_of(CopyableDisk& disk, const std::function<void()>& start_checkpoint) {
  try {
    start_checkpoint();
    protocol::ArrayWriter list;
    for (const LiveFile& file : disk.hold_files()) {
      list.add(protocol::ObjectWriter().string("name", file.name).integer("bytes", file.bytes).take());
    }
    return protocol::ObjectWriter().json("files", list.take()).take();
  } catch (const Failure& failure) {
    return protocol::ObjectWriter().string("error", failure.what()).take();
  }
}

/// Null if the server hangs up first, as one that is stopping does.
protocol::Json read_offer(int socket) {
  std::string text;
  std::array<char, 4 * protocol::kib> part{};
  while (const ssize_t count = ::recv(socket, part.data(), part.size(), 0)) {
    if (count > 0) {
      text.append(part.data(), static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {
      throw Failure("the server has not answered for " + std::to_string(loan_timeout.tv_sec) + " s");
    } else if (errno != EINTR) {
      return {};
    }
  }
  return protocol::Json::parse(text).value_or(protocol::Json());
}

std::vector<LiveFile> files_of(const protocol::Json& offer) {
  if (offer["error"].is_string()) {
    throw Failure("the server cannot list its files: " + std::string(offer["error"].string()) +
                  "; see its log, or stop it and back up then");
  }
  std::vector<LiveFile> files;
  for (const protocol::Json& file : offer["files"].items()) {
    files.push_back({std::filesystem::path(file["name"].string()).filename(), file["bytes"].integer().value_or(0)});
  }
  return files;
}

}  // namespace

FileLender::FileLender(CopyableDisk& disk, std::function<void()> start_checkpoint,
                       const std::filesystem::path& data_folder, OnTrouble on_trouble)
    : disk_(disk), start_checkpoint_(std::move(start_checkpoint)), on_trouble_(std::move(on_trouble)) {
  try {
    listener_.emplace(new_unix_socket());
    const int listener = listener_->get();
    const BackupAddress address(data_folder);
    owner_ = address.owner;
    if (::bind(listener, address.get(), address.size) != 0) files::throw_errno("bind");
    if (::listen(listener, SOMAXCONN) != 0) files::throw_errno("listen");
    thread_ = std::thread([this, listener] { serve(listener); });
  } catch (const std::system_error& error) {
    on_trouble_(std::string("`bida backup` will not work while this server runs: ") + error.what());
  }
}

FileLender::~FileLender() {
  // This ends the thread's wait for a caller, or for one to hang up.
  if (listener_) ::shutdown(listener_->get(), SHUT_RDWR);
  if (thread_.joinable()) thread_.join();
}

void FileLender::serve(int listener) {
  sigset_t signals;
  sigfillset(&signals);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  for (pollfd wait{listener, POLLIN, 0}; (wait.revents & POLLHUP) == 0;) {
    if (::poll(&wait, 1, -1) < 0 || wait.revents != POLLIN) continue;
    const int caller = ::accept4(listener, nullptr, nullptr, SOCK_CLOEXEC);
    if (caller < 0) {
      std::this_thread::sleep_for(accept_retry_pause);
      continue;
    }
    const files::Descriptor closed_afterwards(caller, "accept");
    try {
      if (is_trusted(caller, owner_)) lend(caller, listener);
    } catch (const std::exception& error) {
      on_trouble_(std::string("cannot serve a backup: ") + error.what());
    }
  }
}

void FileLender::lend(int caller, int listener) {
  set_timeouts(caller);
  const std::string offer = offer_of(disk_, start_checkpoint_);
  if (::send(caller, offer.data(), offer.size(), MSG_NOSIGNAL) == std::ssize(offer)) {
    ::shutdown(caller, SHUT_WR);
    // poll() reports a hang-up without being asked.
    std::array<pollfd, 2> waits{{{caller, 0, 0}, {listener, 0, 0}}};
    const std::chrono::milliseconds timeout = std::chrono::seconds(loan_timeout.tv_sec);
    ::poll(waits.data(), waits.size(), static_cast<int>(timeout.count()));
  }
  disk_.release_files();
}

bool borrow_files(const std::filesystem::path& data_folder,
                  const std::function<void(const std::vector<LiveFile>&)>& open_files, const std::stop_token& stop) {
  const BackupAddress address(data_folder);
  if (!is_trusted_user(::geteuid(), address.owner)) {
    throw Failure("a running server lends its files only to root and to the data folder's owner");
  }
  const files::Descriptor connection = new_unix_socket();
  const int server = connection.get();
  set_timeouts(server);
  if (::connect(server, address.get(), address.size) != 0) return false;
  if (!is_trusted(server, address.owner)) throw Failure("another user's process has taken the server's backup socket");
  const std::stop_callback interrupt(stop, [server] { ::shutdown(server, SHUT_RD); });
  const protocol::Json offer = read_offer(server);
  if (offer.is_null()) return false;
  open_files(files_of(offer));
  return true;
}

}  // namespace bida::store
